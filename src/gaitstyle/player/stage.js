// What every page shares: unpacking, the camera, drawing and the clock.

/** Make an element. Children that are strings stay text. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** The inverse of Python's `pack`. */
function unpack({ shape: [frames, joints, dims], step, data }) {
  const steps = new DataView(Uint8Array.from(atob(data), (c) => c.charCodeAt(0)).buffer);
  const values = Float64Array.from({ length: frames * joints * dims }, (_, i) => {
    const value = steps.getInt16(2 * i, true);
    return value === -32768 ? NaN : value * step;
  });
  return { frames, joints, dims, values };
}

/** The joints at `phase` strides from the start, as a list of points. */
function pose({ frames, joints, dims, values }, phase) {
  // Rounded, or a whole frame could borrow a gap from its neighbour.
  const at = Math.round(phase * frames * 1e6) / 1e6, frame = Math.floor(at), share = at - frame;
  const value = (f, j, d) => values[((f % frames) * joints + j) * dims + d];
  return Array.from({ length: joints }, (_, j) => Array.from({ length: dims }, (_, d) =>
    value(frame, j, d) + (share && share * (value(frame + 1, j, d) - value(frame, j, d)))));
}

/** Image right and image up, as in `gaitstyle.core.camera`. 2-D points pass through. */
function project(points, azimuth, elevation) {
  const { sin, cos, PI } = Math, a = azimuth * PI / 180, b = elevation * PI / 180;
  return points.map(([x, y, z]) => z === undefined ? [x, y]
    : [y * cos(a) - x * sin(a), z * cos(b) - (x * cos(a) + y * sin(a)) * sin(b)]);
}

/** A picture one unit high with the origin in its middle, in the colour of the text. */
function makeStage(joints, bones, radius) {
  const shape = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = shape("svg"), sticks = shape("path");
  const dots = Array.from({ length: joints }, () => shape("circle"));
  svg.setAttribute("viewBox", "-0.001 -0.5 0.002 1");
  svg.setAttribute("fill", "currentColor");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", "A point-light walker");
  svg.append(sticks, ...dots);
  function draw(points) {
    const seen = points.map(([x, y]) => Number.isFinite(x + y));
    const at = (j) => `${points[j][0]} ${-points[j][1]}`;
    dots.forEach((dot, j) => {
      dot.setAttribute("r", seen[j] ? radius : 0);
      dot.setAttribute("cx", seen[j] ? points[j][0] : 0);
      dot.setAttribute("cy", seen[j] ? -points[j][1] : 0);
    });
    const whole = bones.filter(([a, b]) => seen[a] && seen[b]);
    sticks.setAttribute("d", whole.map(([a, b]) => `M${at(a)}L${at(b)}`).join(""));
  }
  return { svg, draw };
}

/** Run `start` once in each `tag`, and the function that it returns at each frame in sight. */
function define(tag) {
  if (customElements.get(tag)) return;
  customElements.define(tag, class extends HTMLElement {
    connectedCallback() {
      if (this.tick) return;  // a notebook moves its outputs about
      this.tick = start(this, JSON.parse(this.dataset.settings));
      let request;
      const loop = (now) => {
        request = requestAnimationFrame(loop);
        this.tick(now);
      };
      new IntersectionObserver((changes) => {
        cancelAnimationFrame(request);
        if (changes.at(-1).isIntersecting) request = requestAnimationFrame(loop);
      }).observe(this);
    }
  });
}
