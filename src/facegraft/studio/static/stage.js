// See stage.py. Here a pixel's corner is at whole numbers, and there its centre is.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_STEP = 1.5;
const MOST_SCALE = 8;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const centred = ([x, y]) => [x - 0.5, y - 0.5];

export default {
  template: `
    <div class="stage" :class="tool" role="group" :aria-label="name" :data-revision="revision"
         tabindex="0" @keydown="key" @wheel.prevent="wheel" @pointerdown="down"
         @touchstart="pinch" @touchmove="pinch" @touchend="pinch" @touchcancel="pinch"
         @pointermove="drag" @pointerup="up" @pointercancel="gesture = null"
         @pointerleave="cursor = null">
      <q-resize-observer :debounce="0" @resize="size = [$event.width, $event.height]" />
      <template v-if="bounds">
        <div class="plane after" :style="place(bounds)"><slot name="after" /></div>
        <div v-show="compare" class="clip" :style="{ width: split + '%' }">
          <div class="plane" :style="place(bounds)"><slot name="before" /></div>
        </div>
        <svg>
          <polyline v-if="gesture?.kind === 'paint'" :stroke="ink" :points="line"
                    :stroke-width="2 * radius * scale" />
          <circle v-if="cursor && tool !== 'pan' && tool !== 'turn'" :cx="onScreen(cursor)[0]"
                  :cy="onScreen(cursor)[1]" :r="radius * scale || 4" />
        </svg>
        <div v-if="gesture?.kind === 'box'" class="drawn" :style="place(drawnBox)" />
        <button v-for="mark in marks" :key="mark.number" class="mark" :class="mark.kind"
                :style="place(mark.box)" :aria-label="mark.name" :data-mark="mark.number"
                @click="$event.detail || $emit('mark', { number: mark.number })">
          <span>{{ mark.number || "?" }}</span>
        </button>
        <button v-for="(point, label) in shownPoints" :key="label" class="point" :title="label"
                :aria-label="label" :data-point="label" :style="placePoint(point)"
                @keydown="nudge($event, label)" @keyup="release($event, label)" />
        <template v-if="compare">
          <span v-show="split > 10" class="side">Before</span>
          <span v-show="split < 90" class="side right">After</span>
          <div class="divider" role="slider" tabindex="0" aria-label="Before and after"
               :aria-valuenow="Math.round(split)" :style="{ left: split + '%' }" @keydown="slide">
            <q-icon name="code" />
          </div>
        </template>
        <div v-if="tool !== 'turn'" class="zoom" @pointerdown.stop>
          <q-btn flat dense icon="remove" aria-label="Zoom out" @click="zoomBy(-1)" />
          <span>{{ Math.round(100 * scale) }}%</span>
          <q-btn flat dense icon="add" aria-label="Zoom in" @click="zoomBy(1)" />
          <q-btn flat dense icon="fit_screen" aria-label="Fit" @click="view = null" />
        </div>
      </template>
    </div>`,
  props: {
    name: String,
    revision: Number,
    bounds: Array,
    parting: Number,
    compare: Boolean,
    marks: Array,
    points: Object,
    tool: { type: String, default: "pan" },
    radius: Number,
    ink: String,
  },
  emits: ["pick", "stroke", "box", "turn", "move", "mark", "detail"],
  data: () => ({ size: [1, 1], view: null, slid: null, gesture: null, cursor: null, moved: {} }),
  computed: {
    fitted() {
      const [left, top, right, bottom] = this.bounds ?? [0, 0, 1, 1];
      const scale = Math.min(this.size[0] / (right - left), this.size[1] / (bottom - top)) || 1;
      return { scale, centre: [(left + right) / 2, (top + bottom) / 2] };
    },
    scale() {
      return (this.view ?? this.fitted).scale;
    },
    centre() {
      return (this.view ?? this.fitted).centre;
    },
    split() {
      const parting = this.onScreen([this.parting, 0])[0];
      return this.slid ?? clamp((100 * parting) / this.size[0], 3, 97);
    },
    shownPoints() {
      return { ...this.points, ...this.moved };
    },
    line() {
      return [this.gesture.points[0], ...this.gesture.points].map(this.onScreen).join(" ");
    },
    drawnBox() {
      const { points } = this.gesture;
      const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)].map(this.inBounds);
      return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    },
    // As text, since every update from the server brings new arrays.
    framing() {
      return String([this.bounds, this.parting]);
    },
    givenPoints() {
      return JSON.stringify(this.points);
    },
    sight() {
      return String([this.scale, this.centre, this.revision]);
    },
  },
  watch: {
    framing() {
      this.view = this.cursor = this.slid = null;
    },
    givenPoints() {
      this.moved = {};
    },
    sight() {
      clearTimeout(this.settling);
      if (!this.bounds || this.scale <= 1.05 * this.fitted.scale) return;
      const box = [...this.inPicture([0, 0]), ...this.inPicture(this.size)];
      this.settling = setTimeout(() => this.$emit("detail", { box }), 250);
    },
  },
  methods: {
    onScreen(point) {
      return point.map((at, axis) => (at - this.centre[axis]) * this.scale + this.size[axis] / 2);
    },
    inPicture(point) {
      return point.map((at, axis) => (at - this.size[axis] / 2) / this.scale + this.centre[axis]);
    },
    inBounds(point) {
      return point.map((at, axis) => clamp(at, this.bounds[axis], this.bounds[axis + 2]));
    },
    under(event) {
      const { left, top } = this.$el.getBoundingClientRect();
      return this.inPicture([event.clientX - left, event.clientY - top]);
    },
    place([left, top, right, bottom]) {
      const [x, y] = this.onScreen([left, top]);
      const [width, height] = [right - left, bottom - top].map((side) => side * this.scale);
      return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
    },
    placePoint(point) {
      const [x, y] = this.onScreen(point.map((at) => at + 0.5));
      return { left: `${x}px`, top: `${y}px` };
    },
    look(centre, scale = this.scale) {
      this.view = { scale, centre: this.inBounds(centre) };
    },
    zoomBy(steps, about = this.centre) {
      const least = this.fitted.scale;
      const scale = clamp(this.scale * ZOOM_STEP ** steps, least, Math.max(MOST_SCALE, least));
      const kept = this.scale / scale;
      if (scale === least) this.view = null;
      else this.look(about.map((at, axis) => at + (this.centre[axis] - at) * kept), scale);
    },
    wheel(event) {
      if (!this.bounds || this.tool === "turn") return;
      // A pinch on a touchpad comes as a wheel with Ctrl, in far smaller steps.
      this.zoomBy(clamp(-event.deltaY / (event.ctrlKey ? 40 : 200), -1, 1), this.under(event));
    },
    // Two fingers zoom and pan, and drop whatever the first one had begun.
    pinch({ touches }) {
      const last = this.fingers;
      this.fingers = null;
      if (touches.length !== 2 || !this.bounds || this.tool === "turn") return;
      const [one, other] = touches;
      const gap = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
      const middle = {
        clientX: (one.clientX + other.clientX) / 2,
        clientY: (one.clientY + other.clientY) / 2,
      };
      this.fingers = { gap, middle };
      this.gesture = null;
      this.moved = {};
      if (!last) return;
      const [from, to] = [last.middle, middle].map(this.under);
      this.look(this.centre.map((at, axis) => at + from[axis] - to[axis]));
      this.zoomBy(Math.log(gap / last.gap) / Math.log(ZOOM_STEP), from);
    },

    down(event) {
      if (!this.bounds || !event.isPrimary) return;
      const { point, mark } = event.target.closest("button")?.dataset ?? {};
      let kind = event.button || event.shiftKey ? "pan" : this.tool;
      if (point) kind = "point";
      if (event.target.closest(".divider")) kind = "split";
      const start = [event.clientX, event.clientY];
      this.gesture = { kind, point, mark, start, points: [this.under(event)], still: true };
      this.$el.setPointerCapture(event.pointerId);
    },
    drag(event) {
      if (!this.bounds || !event.isPrimary) return;
      const [gesture, here] = [this.gesture, this.under(event)];
      this.cursor = here;
      if (!gesture?.start) return;
      const [x, y] = gesture.start;
      gesture.still &&= Math.hypot(event.clientX - x, event.clientY - y) < 4;
      if (gesture.still) return;
      const shift = here.map((at, axis) => at - gesture.points[0][axis]);
      if (gesture.kind === "split") {
        this.slid = clamp((100 * this.onScreen(here)[0]) / this.size[0], 0, 100);
      } else if (gesture.kind === "point") {
        this.moved[gesture.point] = centred(this.inBounds(here));
      } else if (gesture.kind === "turn") {
        this.turn(shift.map((by) => (by * this.scale) / this.size[0]));
        gesture.points = [here];
      } else if (gesture.kind === "pan" || gesture.kind === "pick") {
        this.look(this.centre.map((at, axis) => at - shift[axis]));
      } else {
        gesture.points.push(here);
      }
    },
    up() {
      if (!this.gesture) return;
      const { kind, point, mark, points, still } = this.gesture;
      const [x, y] = centred(points[0]);
      if (kind === "point") this.sendPoint(point);
      else if (kind === "paint") this.$emit("stroke", { points: points.map(centred) });
      else if (kind === "box" && !still) this.$emit("box", { box: this.drawnBox });
      else if (still && mark) this.$emit("mark", { number: Number(mark) });
      else if (still && kind === "pick") this.$emit("pick", { x, y });
      this.gesture = null;
    },
    turn([x, y]) {
      this.$emit("turn", { x, y });
    },
    sendPoint(name) {
      const [x, y] = this.moved[name] ?? [];
      if (x !== undefined) this.$emit("move", { name, x, y });
    },

    // The arrows move a cursor, and Enter or Space presses and releases it.
    key(event) {
      if (event.target !== this.$el || !this.bounds || event.ctrlKey || event.metaKey) return;
      const arrow = ARROWS[event.key];
      if (arrow) this.step(arrow, event.shiftKey ? 2 : 12);
      else if (event.key === "+" || event.key === "=") this.zoomBy(1, this.cursor ?? undefined);
      else if (event.key === "-") this.zoomBy(-1);
      else if (event.key === "0") this.view = null;
      else if (event.key === "Escape") this.gesture = null;
      else if (event.key === "Enter" || event.key === " ") this.press();
      else return;
      event.preventDefault();
    },
    step(arrow, distance) {
      const moved = (point, by) => point.map((at, axis) => at + (arrow[axis] * by) / this.scale);
      if (this.tool === "turn") return this.turn(arrow.map((by) => by / 30));
      if (this.tool === "pan") return this.look(moved(this.centre, 4 * distance));
      this.cursor = this.inBounds(moved(this.cursor ?? this.centre, distance));
      const isHidden = (at, axis) => at < 0 || at > this.size[axis];
      if (this.onScreen(this.cursor).some(isHidden)) this.look(this.cursor);
      if (!this.gesture) return;
      this.gesture.points.push(this.cursor);
      this.gesture.still = false;
    },
    press() {
      if (this.gesture) return this.up();
      this.cursor ??= this.centre;
      this.gesture = { kind: this.tool, points: [this.cursor], still: true };
      if (this.tool !== "paint" && this.tool !== "box") this.up();
    },
    nudge(event, name) {
      const arrow = ARROWS[event.key];
      if (!arrow) return;
      event.preventDefault();
      const distance = (event.shiftKey ? 1 : 4) / this.scale;
      const point = this.shownPoints[name].map((at, axis) => at + arrow[axis] * distance);
      this.moved[name] = this.inBounds(point);
    },
    release(event, name) {
      if (ARROWS[event.key]) this.sendPoint(name);
    },
    slide(event) {
      const by = { Home: -100, End: 100, ArrowLeft: -5, ArrowRight: 5 }[event.key];
      if (!by) return;
      event.preventDefault();
      this.slid = clamp(this.split + by, 0, 100);
    },
  },
};
