import { type Interval, lengthOf } from "../data/model";
import { element } from "../dom";
import type { Inks } from "../theme";

/** Turns times into a canvas's pixels and back. */
export class Scale {
  readonly timePerPixel: number;

  constructor(
    readonly view: Interval,
    readonly width: number,
  ) {
    this.timePerPixel = lengthOf(view) / Math.max(width, 1);
  }

  /** Kept near the canvas, beyond which drawing loses its precision. */
  x(time: number): number {
    return Math.min(
      Math.max((time - this.view.start) / this.timePerPixel, -4000),
      this.width + 4000,
    );
  }

  time(x: number): number {
    return this.view.start + x * this.timePerPixel;
  }
}

export interface Pen {
  context: CanvasRenderingContext2D;
  scale: Scale;
  inks: Inks;
}

/** A canvas that is sharp on any screen, and drawn at most once a frame. */
export class Surface {
  readonly canvas: HTMLCanvasElement;
  private isScheduled = false;

  constructor(
    className: string,
    private readonly draw: (context: CanvasRenderingContext2D) => void,
  ) {
    this.canvas = element("canvas", className);
    new ResizeObserver(this.redraw).observe(this.canvas);
  }

  get width(): number {
    return this.canvas.clientWidth;
  }

  get height(): number {
    return this.canvas.clientHeight;
  }

  pointOf(event: MouseEvent): { x: number; y: number } {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  readonly redraw = (): void => {
    if (this.isScheduled) return;
    this.isScheduled = true;
    requestAnimationFrame(() => {
      this.isScheduled = false;
      const { canvas, width, height } = this;
      const context = canvas.getContext("2d");
      if (!context || width === 0) return;
      const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
      if (canvas.width !== across || canvas.height !== down)
        [canvas.width, canvas.height] = [across, down];
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      context.clearRect(0, 0, width, height);
      context.textBaseline = "middle";
      context.textRendering = "optimizeSpeed"; // no ligatures in names
      this.draw(context);
    });
  };
}
