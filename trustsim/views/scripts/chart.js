// One panel of a chart, from `Plot.described`. Whatever depends on the width is decided here.

const ROW = 24  // Pixels for each name down the side.

class ChartPanel extends Drawing {
  constructor(host, plot, panel, height) {
    super(host)
    Object.assign(this, {plot, panel, height})
    this.redraw()
  }

  /** A place in the plot as a place in the figure. Bokeh's dates are in milliseconds. */
  at(x, y) {
    const across = this.plot.x.unit === "date" && !this.plot.x.named ? scaled(x, 1000) : x
    return this.turned ? [y, across] : [across, y]
  }

  build(width) {
    const {plot} = this, {kind} = plot
    const longest = (axis) => Math.max(0, ...axis.ticks.map(([, text]) => widthOf(text)))
    const beside = (axis) => (axis.named ? Math.min(longest(axis), width * 0.36) + 60 : 90)
    const room = (axis, other) => (width - beside(other)) / axis.ticks.length
    const crowded = plot.x.named && room(plot.x, plot.y) < longest(plot.x) + 8
    // Names that do not fit along the bottom go down the side, unless others are there already.
    this.turned = crowded && kind !== "line" &&
      (!plot.y.named || (room(plot.x, plot.y) < 14 && plot.x.names > plot.y.names))
    const [x, y] = this.turned ? [plot.y, plot.x] : [plot.x, plot.y]
    const upright = x.named && room(x, y) < longest(x) + 8
    const row = kind === "bar" ? Math.max(ROW, 13 / plot.barWidth) : kind === "heat" ? ROW : 14
    const folded = y.named && longest(y) > width * 0.36
    const tall = y.named ? 56 + Math.max(row, folded ? 28 : 0) * Math.max(y.ticks.length, 3) : 0
    const [low, high] = plot.y.limits
    // Bars that lie down need room for their values, beyond the sixth of the axis that is free.
    const stretch = this.turned && kind === "bar" ? 5 / 6 / (1 - 50 / (width - beside(y))) : 1
    const top = low + (high - low) * Math.max(stretch, 1)
    const [xRange, yRange] = this.at(plot.x.limits, [low, top])
    const type = (axis) =>
      axis.log ? "log" : axis.unit === "date" && !axis.named ? "datetime" : "linear"
    const figure = Bokeh.Plotting.figure({
      width, height: Math.round((tall || this.height) + (upright ? longest(x) : 0)),
      x_range: xRange, y_range: y.named ? yRange.toReversed() : yRange,
      x_axis_type: type(x), y_axis_type: type(y), outline_line_color: null, min_border_right: 22,
      tools: "pan,wheel_zoom,reset,save", active_drag: null,
      toolbar_location: width > 400 ? "right" : null,
    })
    styleAxis(figure.xaxes[0], x, width < 420 ? 3 : 5, upright ? Math.ceil(12 / room(x, y)) : 1)
    styleAxis(figure.yaxes[0], y, 5, 1, folded && width * 0.36)
    const rooms = [[figure.xaxes[0], width - beside(y)], [figure.yaxes[0], figure.height - 60]]
    for (const [{axis_label: label}, room] of rooms)
      if (widthOf(label.text, 12) > room) label.text = inTwoLines(label.text)
    if (upright) figure.xaxes[0].major_label_orientation = "vertical"
    figure.grids.forEach((grid) => grid.setv({
      ticker: (grid.dimension ? figure.yaxes : figure.xaxes)[0].ticker,
      grid_line_color: FAINT, visible: kind !== "heat" && grid.dimension === +!this.turned,
    }))
    if (kind === "heat") this.drawCells(figure)
    for (const series of this.panel.series) this.drawSeries(figure, series)
    for (const [location] of plot.marks)
      figure.add_layout(new Bokeh.Span({location, dimension: "height", line_color: SLATE}))
    return figure
  }

  drawCells(figure) {
    const {x, y, fill} = this.panel.cells
    figure.rect(...this.at(x, y), 1, 1, {fill_color: fill, line_color: "white"})
  }

  drawSeries(figure, series) {
    const {kind, barWidth, y: axis} = this.plot, color = series.colour
    const [x, y, left, right, low, high] =
      ["x", "y", "left", "right", "low", "high"].map((name) => [...series[name]])
    const known = [...x.keys()].filter((row) => low[row] <= high[row])
    const pick = (values) => known.map((row) => values[row])
    if (kind === "bar") {
      const base = x.map(() => 0), side = (by) => scaled(x, 1, by * barWidth)
      const [west, south] = this.at(side(-0.45), base), [east, north] = this.at(side(0.45), y)
      figure.quad(west, east, south, north, {color})
    } else if (kind === "line") {
      const band = [[...pick(x), ...pick(x).reverse()], [...pick(low), ...pick(high).reverse()]]
      if (known.length)
        figure.patches(...this.at(...band).map((part) => [part]), {color, alpha: 0.14})
      figure.line(...this.at(x, y), {color, line_width: 2, line_dash: {value: series.dash}})
    } else if (left.some(isFinite)) {
      figure.segment(...this.at(left, y), ...this.at(right, y), {color})
    }
    if (kind !== "line" && known.length)
      figure.segment(...this.at(x, low), ...this.at(x, high), {color: kind === "bar" ? INK : color})
    if (kind !== "bar" && series.dotted)
      figure.scatter(...this.at(x, y), {color, size: kind === "scatter" && !axis.named ? 9 : 6})
  }

  /** Each cell, bar or point, with its place in the figure and its words. */
  points() {
    const {cells, series} = this.panel
    return (cells.x ? [{...cells, texts: cells.text}] : series).flatMap((one) =>
      one.tips.map((tip, row) => {
        const [x, y] = this.at(one.x[row], one.y[row])
        const end = this.at(one.x[row], Math.max(one.y[row], one.high?.[row] || -Infinity, 0))
        const left = this.at(one.left?.[row] ?? NaN, y)[0]
        const colour = one.ink?.[row] ?? darker(one.colour)
        return {x, y, end, left, tip, colour, text: one.texts[row]}
      })).filter(({x, y}) => isFinite(x + y))
  }

  update() {
    const {kind, marks, barWidth} = this.plot, {frame} = this.view
    const named = (this.marked = this.points()).filter(({text}) => text)
    const step = Math.abs(frame.x_scale.compute(2) - frame.x_scale.compute(1))
    const fit = (room) => named.every(({text}) => widthOf(text) + 5 <= room)
    if (kind === "heat") return this.write(fit(step) ? named : [])
    if (kind === "bar") {
      const beyond = this.turned ? {side: 1.2} : {down: -8}
      const values = named.map(({end: [x, y], text}) => ({x, y, text, backed: true, ...beyond}))
      return this.write(this.turned || fit(step * barWidth) ? values : [])
    }
    const y = frame.y_scale.invert(frame.bbox.top + 8)
    const box = ([x0, y0], [x1, y1]) => ({
      cx: (x0 + x1) / 2, cy: (y0 + y1) / 2,
      width: Math.abs(x1 - x0) + 4, height: Math.abs(y1 - y0) + 4,
    })
    const covered = (named.length ? this.marked : []).flatMap(({x, y, left}) =>
      [x, left].filter(isFinite).map((end) => box(this.pixels(end, y), this.pixels(x, y))))
    this.write([
      ...marks.map(([x, text]) => ({x, y, text, radius: 0, backed: true})),
      ...named.map((point) => ({...point, radius: 5, backed: true})),
    ], {covered, rings: [0, 1, 2]})
  }

  tipAt(x, y) {
    const {kind} = this.plot, reach = kind === "heat" ? Infinity : 24
    if (!this.marked || !this.view.frame.bbox.contains(x, y)) return null
    const gaps = this.marked.map((point) => {
      const [across, down] = this.pixels(point.x, point.y), away = [across - x, down - y]
      return kind === "bar" ? Math.abs(away[+this.turned]) : Math.hypot(...away)
    })
    const least = gaps.reduce((one, other) => Math.min(one, other), reach)
    const tips = this.marked.filter((_, row) => gaps[row] <= least + 0.5).map(({tip}) => tip)
    return tips.slice(0, 3).join("\n\n")
  }
}

/** A series' colour, dark enough to write in. */
function darker(colour) {
  const channels = colour.match(/\w\w/g).map((hex) => Math.round(parseInt(hex, 16) * 0.7))
  return `rgb(${channels})`
}

function scaled(values, factor, shift = 0) {
  return values.map ? values.map((value) => value * factor + shift) : values * factor + shift
}

/** Style an axis. Of its names, only every `stride`th is shown, in two lines if over `room`. */
function styleAxis(ruler, axis, ticks, stride, room) {
  const plain = (text) => new Bokeh.PlainText({text})  // Bokeh reads a string's $$ as mathematics.
  ruler.setv({
    axis_label: plain(axis.label), axis_line_color: null, minor_tick_line_color: null,
    major_tick_line_color: FAINT, axis_label_text_font: FONT, axis_label_text_color: INK,
    axis_label_text_font_style: "normal", axis_label_text_font_size: "12px",
    major_label_text_font: FONT, major_label_text_color: MUTED,
    major_label_policy: axis.named ? new Bokeh.AllLabels() : new Bokeh.NoOverlap(),
  })
  if (axis.ticks.length) {
    const shown = axis.ticks.filter((_, row) => row % stride === 0)
    const fitted = (text) => (room && widthOf(text) > room ? inTwoLines(text) : text)
    ruler.ticker = new Bokeh.FixedTicker({ticks: shown.map(([at]) => at)})
    ruler.major_label_overrides = new Map(shown.map(([at, text]) => [at, plain(fitted(text))]))
    return
  }
  ruler.ticker.desired_num_ticks = ticks
  if (axis.unit === "date") {
    ruler.formatter.setv({days: "%Y-%m-%d", months: "%Y-%m", hours: "%m-%d %Hh", minutes: "%H:%M"})
    return
  }
  if (axis.whole && !axis.log) ruler.ticker.min_interval = 1
  const style = axis.unit ? "percent" : "decimal"
  const code = `return shares && tick > 1.000001 ? "" :
    (tick || 0).toLocaleString("en", {style, maximumSignificantDigits: 8})`
  ruler.formatter = new Bokeh.CustomJSTickFormatter({args: {style, shares: axis.shares}, code})
}

function inTwoLines(text) {
  const middle = Math.ceil(text.length / 2)
  const near = [0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6].map((offset) => middle + offset)
  const cut = near.find((at) => text[at] === " ") ?? middle
  return `${text.slice(0, cut)}\n${text.slice(cut).trim()}`
}

/** Draw the panels of each chart under this element that `parts.chart` wrote. */
function drawCharts(within) {
  for (const chart of findAll("figure.chart", within)) {
    const plot = unpacked(find("script", chart).textContent)
    findAll(".panel", chart).forEach((host, index) =>
      new ChartPanel(host, plot, plot.panels[index], +chart.dataset.height))
  }
}
