import { type Child, fill, remark } from "../dom";
import { Latest } from "../signal";

const DRAG_PAUSE_MS = 60;
const PATIENCE_MS = 300;

/** Fills a node with what takes a question to the source, and never leaves old figures standing. */
export class AwaitedContent {
  private readonly latest = new Latest();
  private timers: number[] = [];

  constructor(private readonly node: HTMLElement) {}

  show(...children: Child[]): void {
    this.cancel();
    this.node.ariaBusy = "false";
    fill(this.node, ...children);
  }

  /** Until the next show(). */
  wait(): void {
    this.cancel();
    this.node.ariaBusy = "true";
    const say = (): void => fill(this.node, remark("Waiting for warptrace…"));
    this.timers.push(setTimeout(say, PATIENCE_MS));
  }

  /** After a pause, so that a drag asks once. */
  load(make: () => Promise<Child[]>, pause = DRAG_PAUSE_MS): void {
    this.wait();
    const ask = (): void => void this.latest.take(make(), (children) => this.show(...children));
    this.timers.push(setTimeout(ask, pause));
  }

  private cancel(): void {
    this.latest.forget();
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
  }
}
