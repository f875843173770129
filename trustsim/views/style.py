"""Colours and type, shared by every view. The hues are Okabe and Ito's, then Paul Tol's."""

BLUE, AMBER, GREEN, VERMILION = "#0072B2", "#E6A700", "#009E73", "#D5500A"
PINK, SKY, INDIGO, OLIVE = "#CC79A7", "#56B4E9", "#332288", "#999933"
INK, MUTED, GREY, FAINT, WHITE = "#1B2430", "#5D6877", "#A9B2BD", "#E6E9ED", "#FFFFFF"
SLATE, CHOSEN = "#8592A3", "#C2188F"

SERIES = (BLUE, AMBER, GREEN, VERMILION, PINK, SKY, INK, OLIVE, "#882255", GREY, INDIGO, "#663300")
DASHES = ((), (6, 4), (2, 3), (9, 3, 2, 3), (12, 4), (2, 7))
FONT = "system-ui, Helvetica, Arial, sans-serif"
