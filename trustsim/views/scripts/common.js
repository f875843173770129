// What every page needs: its data, tooltips, labels that keep apart, and tables that fit.

Bokeh.logger.set_level("warn")

const INK = "#1B2430", MUTED = "#5D6877", SLATE = "#8592A3", FAINT = "#E6E9ED", CHOSEN = "#C2188F"
const FONT = "system-ui, Helvetica, Arial, sans-serif"
const ARRAYS = {
  float64: Float64Array, float32: Float32Array, int32: Int32Array, uint16: Uint16Array,
  uint8: Uint8Array,
}
const DIRECTIONS = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [1, 1], [-1, -1], [-1, 1]]

const field = (name) => ({field: name})
const find = (selector, within = document) => within.querySelector(selector)
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)]

/** Read what `markup.packed` wrote. */
function unpacked(json) {
  return JSON.parse(json, (_, value) => {
    if (!value?.base64_of) return value
    const text = atob(value.bytes), bytes = new Uint8Array(text.length)
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
    return new ARRAYS[value.base64_of](bytes.buffer)
  })
}

const ruler = document.createElement("canvas").getContext("2d")

function widthOf(text, size = 11, bold = false) {
  ruler.font = `${bold ? "bold " : ""}${size}px ${FONT}`
  return Math.max(...text.split("\n").map((line) => ruler.measureText(line).width))
}

/** A Bokeh figure in an element, built afresh whenever the element's width changes.
 *
 * A subclass writes `build(width)`, which returns the figure, `update()`, which is called once the
 * figure is laid out, and `tipAt(x, y)`.
 */
class Drawing {
  constructor(host) {
    this.host = host
    this.work = Promise.resolve()
    host.drawing = this
    host.classList.add("drawing")
    new ResizeObserver(() => requestAnimationFrame(() => this.resized())).observe(host)
    host.addEventListener("pointermove", (event) => this.hover(event))
    host.addEventListener("pointerleave", () => (find("#tip").hidden = true))
  }

  resized() {
    if (this.host.clientWidth !== this.width) this.redraw()
  }

  /** Bring the figure up to date, after any redraw that is under way. */
  redraw() {
    this.host.ariaBusy = "true"
    const work = (this.work = this.work.then(async () => {
      const width = this.host.clientWidth
      if (width && width !== this.width) await this.rebuild(width)
      if (width) this.update()
      if (work === this.work) this.host.ariaBusy = "false"
    }))
    return work
  }

  async rebuild(width) {
    this.remove()
    this.width = width
    const figure = this.build(width)
    figure.toolbar.setv({logo: null, autohide: true})
    this.labels = new Bokeh.ColumnDataSource({data: columnsOf([])})
    figure.text(field("x"), field("y"), field("text"), {
      source: this.labels, x_offset: field("dx"), y_offset: field("dy"), text_align: "center",
      text_baseline: "middle", text_color: field("colour"), text_font: FONT,
      text_font_size: field("size"), text_font_style: field("style"),
      background_fill_color: "white", background_fill_alpha: field("backed"),
    })
    this.host.style.height = `${figure.height}px`
    this.view = await Bokeh.Plotting.show(figure, this.host)
  }

  remove() {
    const document = this.view?.model.document
    document?.clear()
    if (document) Bokeh.documents.splice(Bokeh.documents.indexOf(document), 1)
    this.view = null
  }

  /** A place in the data, in pixels from the element's corner. */
  pixels(x, y) {
    return [this.view.frame.x_scale.compute(x), this.view.frame.y_scale.compute(y)]
  }

  pointer(event) {
    const {left, top} = this.view.el.getBoundingClientRect()
    return [event.clientX - left, event.clientY - top]
  }

  hover(event) {
    const tip = find("#tip"), text = this.view && this.tipAt(...this.pointer(event))
    tip.hidden = !text
    if (!text) return
    tip.textContent = text
    const {clientWidth, clientHeight} = document.documentElement
    const below = event.clientY + 16 + tip.offsetHeight < clientHeight
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, clientWidth - tip.offsetWidth))}px`
    tip.style.top = `${event.clientY + (below ? 16 : -8 - tip.offsetHeight)}px`
  }

  /** Write each label where it fits the frame and covers no earlier one, or else leave it out.
   *
   * One with a `radius` names a disc of that many pixels: it goes inside, or else on one of the
   * `rings` around it and clear of the `covered` boxes. Others go to their `side`.
   */
  write(labels, {size = 11, covered = [], rings = [0]} = {}) {
    const {left, right, top, bottom} = this.view.frame.bbox, height = size + 2
    this.written = []
    for (const label of labels) {
      const [x, y] = this.pixels(label.x, label.y), {radius} = label
      const inside = Math.max(widthOf(label.text, size, true) + 2, size) < 2 * radius
      const looks = inside ? {colour: "white", bold: true, backed: false} : {}
      const width = widthOf(label.text, size, inside || label.bold)
      const within = (at) => Math.max(left + width / 2, Math.min(at, right - width / 2))
      const around = (ring) => DIRECTIONS.map(([across, down]) =>
        [x + across * (radius + 3 + width / 2), y + down * (radius + height * (0.6 + ring))])
      const spots = inside ? [[x, y]] : radius != null ? rings.flatMap(around) :
        [[within(x + (label.side ?? 0) * width / 2), y + (label.down ?? 0)]]
      const others = inside || radius == null ? this.written : [...this.written, ...covered]
      const spot = spots.find(([cx, cy]) =>
        cx === within(cx) && cy - height / 2 >= top - 1 && cy + height / 2 <= bottom + 1 &&
        others.every((box) => Math.abs(cx - box.cx) * 2 >= width + box.width + 2 ||
                              Math.abs(cy - box.cy) * 2 >= height + box.height - 2))
      if (!spot) continue
      const [cx, cy] = spot
      this.written.push({...label, ...looks, cx, cy, dx: cx - x, dy: cy - y, width, height, size})
    }
    this.labels.data = columnsOf(this.written)
  }
}

function columnsOf(labels) {
  const plain = ["x", "y", "dx", "dy", "text"].map((name) => [name, labels.map((one) => one[name])])
  return {
    ...Object.fromEntries(plain),
    colour: labels.map((one) => one.colour ?? MUTED),
    size: labels.map((one) => `${one.size}px`),
    style: labels.map((one) => (one.bold ? "bold" : "normal")),
    backed: labels.map((one) => (one.backed ? 0.75 : 0)),
  }
}

/** A table that is too wide for the page sets each of its rows as a paragraph. */
function fitTables() {
  const tables = findAll("table.folds")
  tables.forEach((table) => table.classList.remove("folded"))
  const wide = tables.filter((table) => table.offsetWidth > table.parentElement.clientWidth + 1)
  for (const table of wide) {
    const [header, ...rows] = table.rows
    for (const cell of rows.flatMap((row) => [...row.cells]))
      if (cell.cellIndex || !cell.matches(".left"))  // A row's name needs no heading.
        cell.dataset.column = header.cells[cell.cellIndex].textContent
    table.classList.add("folded")
  }
}

addEventListener("resize", fitTables)
addEventListener("toggle", fitTables, true)
