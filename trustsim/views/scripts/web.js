// A picture of the web of trust, from `Picture.described`.

const NOMINAL_WIDTH = 590

class WebFigure extends Drawing {
  /** `choose` is called with the id of a user who is clicked, or with "" for a click on nobody. */
  constructor(host, choose, zooms = false) {
    super(host)
    this.zooms = zooms
    let pressed = null
    host.addEventListener("pointerdown", (event) => (pressed = event))
    host.addEventListener("pointerup", (event) => {
      const still = pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) < 5
      const onTool = event.composedPath().some((part) => part.classList?.contains("bk-Toolbar"))
      if (still && !onTool && event.button === 0 && this.view)
        choose(this.picture.nodes.user[this.rowAt(...this.pointer(event))] ?? "")
      pressed = null
    })
  }

  /** Draw a picture, with a ring around one user, and if `chosen` with its edges brought out. */
  show(picture, ringed = "", chosen = false) {
    if (`${picture.reach}` !== `${this.picture?.reach}`) this.width = null
    Object.assign(this, {picture, ringed, chosen})
    return this.redraw()
  }

  resized() {
    if (this.picture) super.resized()
  }

  build(width) {
    const [x, y] = this.picture.reach
    const figure = Bokeh.Plotting.figure({
      width, height: Math.round((width * y) / x), min_border: 0, x_range: [-x, x], y_range: [-y, y],
      x_axis_type: null, y_axis_type: null, outline_line_color: null, lod_threshold: null,
      tools: this.zooms && width > 400 ? "pan,wheel_zoom,reset,save" : "",
      toolbar_location: this.zooms && width > 400 ? "right" : null, toolbar_inner: true,
    })
    const layers = Object.entries(this.layers())
    this.sources = Object.fromEntries(
      layers.map(([name, data]) => [name, new Bokeh.ColumnDataSource({data})]))
    const {lines, trust, distrust, nodes} = this.sources
    const curve = ["x0", "y0", "x1", "y1", "cx", "cy"].map(field)
    const stroke = {line_color: field("colour"), line_width: field("width")}
    for (const [source, line_dash] of [[trust, "solid"], [distrust, "dashed"]])
      figure.quadratic(...curve, {source, line_dash, line_alpha: field("alpha"), ...stroke})
    figure.multi_line(field("xs"), field("ys"), {source: lines, ...stroke})
    figure.scatter(field("x"), field("y"), {
      source: nodes, size: field("size"), marker: field("marker"), fill_color: field("fill"),
      line_color: field("outline"), line_width: field("rim"),
    })
    return figure
  }

  get scale() {
    return this.width / (2 * this.picture.reach[0])
  }

  layers() {
    const {nodes, looks, lines} = this.picture, ringed = nodes.user.indexOf(this.ringed)
    const look = (name, ring) =>
      Array.from(nodes.look, (one, row) => (ring && row === ringed ? ring : looks[one][name]))
    const marker = look("marker")
    const size = nodes.size.map((one, row) =>
      Math.max(one * this.scale * (marker[row] === "diamond" ? 1.3 : 1), row === ringed ? 9 : 0))
    const thin = Math.min(1, this.width / NOMINAL_WIDTH)
    const rim = look("rim", 3).map((width) => width * thin)
    const [xs, ys, colour, width] = [0, 1, 2, 3].map((part) => lines.map((line) => line[part]))
    return {
      trust: this.curves(0, ringed, thin),
      distrust: this.curves(1, ringed, thin),
      lines: {xs, ys, colour, width},
      nodes: {
        x: nodes.x, y: nodes.y, size, marker, rim, fill: look("fill"),
        outline: look("outline", CHOSEN),
      },
    }
  }

  curves(distrust, ringed, thin) {
    const {nodes: {x, y, look}, edges, looks, bend} = this.picture, {source, target} = edges
    const rows = [...source.keys()].filter((row) => edges.distrust[row] === distrust)
    const column = (value) => Float32Array.from(rows, value)
    const [x0, y0, x1, y1] = [[x, source], [y, source], [x, target], [y, target]].map(
      ([along, end]) => column((row) => along[end[row]]))
    const own = (row) => source[row] === ringed || target[row] === ringed
    const faded = (row) => (own(row) ? Math.max(edges.alpha[row], 0.7) : edges.alpha[row] / 6)
    const hues = looks.map(({hue}) => parseInt(`${(distrust ? INK : hue).slice(1)}ff`, 16))
    return {
      x0, y0, x1, y1,
      cx: column((_, at) => (x0[at] + x1[at]) / 2 - bend * (y1[at] - y0[at])),
      cy: column((_, at) => (y0[at] + y1[at]) / 2 + bend * (x1[at] - x0[at])),
      colour: Uint32Array.from(rows, (row) => hues[look[target[row]]]),
      alpha: column((row) => (this.chosen && !isNaN(x[ringed]) ? faded(row) : edges.alpha[row])),
      width: column((row) => edges.width[row] * thin),
    }
  }

  update() {
    for (const [name, data] of Object.entries(this.layers())) this.sources[name].data = data
    const labels = this.picture.labels.map((label) =>
      ({...label, radius: label.radius && label.radius * this.scale}))
    const {x, y, size} = this.sources.nodes.data
    const discs = [...size.keys()].filter((row) => size[row] > 7 && !isNaN(x[row])).map((row) => {
      const [cx, cy] = this.pixels(x[row], y[row])
      return {cx, cy, width: 0.7 * size[row], height: 0.7 * size[row]}
    })
    this.write(labels, {size: this.width < 440 ? 9.5 : 11, covered: discs})
  }

  /** The row of the user whose centre or name is nearest this pixel, if it is near. */
  rowAt(x, y) {
    const {nodes} = this.picture
    let nearest = -1, least = Infinity, hit = false
    nodes.user.forEach((_, row) => {
      const [across, down] = this.pixels(nodes.x[row], nodes.y[row])
      const gap = Math.hypot(across - x, down - y), beyond = gap - nodes.size[row] * this.scale / 2
      // A disc under the pointer beats one that is only near it.
      if (beyond < 5 && (beyond <= 0 === hit ? gap < least : !hit))
        [nearest, least, hit] = [row, gap, beyond <= 0]
    })
    const label = !hit && this.written?.find(({user, cx, cy, width, height}) =>
      user && Math.abs(x - cx) < width / 2 && Math.abs(y - cy) < height / 2)
    return label ? nodes.user.indexOf(label.user) : nearest
  }

  tipAt(x, y) {
    const {nodes, looks} = this.picture, row = this.rowAt(x, y)
    this.host.style.cursor = row < 0 ? "" : "pointer"
    return row >= 0 && `User ${nodes.user[row]}\n${looks[nodes.look[row]].label}\n` +
      `Trusted by ${nodes.trusters[row]}, with ${nodes.received[row].toFixed(2)} in all`
  }
}
