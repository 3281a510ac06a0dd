import { Signal } from "../signal";

// Passing the cache and the cookies by saves milliseconds.
const DIRECTLY: RequestInit = { cache: "no-store", credentials: "omit" };
const HEARTBEAT_MS = 1000;
const STALLED_AFTER_MS = 2000;
const GIVE_UP_MS = 10_000; // on one heartbeat, so that the next tries a new connection

export type ConnectionState = "fine" | "stalled" | "gone";

export class Refused extends Error {}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** The way to the server. A request is repeated until it has an answer, so none is lost. */
export class Connection {
  readonly state = new Signal<ConnectionState>("fine");
  private attempts = new AbortController();

  constructor() {
    void this.listenForLife();
  }

  async get(url: string): Promise<{ status: number; body: ArrayBuffer }> {
    for (;;) {
      const answer = await this.attempt(url, this.attempts.signal);
      if (answer && answer.status >= 400) throw new Refused(new TextDecoder().decode(answer.body));
      if (answer) return answer;
      await pause(HEARTBEAT_MS);
    }
  }

  private async attempt(
    url: string,
    signal: AbortSignal,
  ): Promise<{ status: number; body: ArrayBuffer } | null> {
    try {
      const response = await fetch(url, { ...DIRECTLY, signal });
      const body = await response.arrayBuffer();
      // Another viewer on the same port has another token.
      this.state.value = response.status === 403 ? "gone" : "fine";
      return response.status === 403 ? null : { status: response.status, body };
    } catch {
      if (!signal.aborted) this.state.value = "gone";
      return null;
    }
  }

  private async listenForLife(): Promise<void> {
    for (let wasLost = false; ;) {
      const stall = setTimeout(() => (this.state.value = "stalled"), STALLED_AFTER_MS);
      const answer = await this.attempt("alive", AbortSignal.timeout(GIVE_UP_MS));
      clearTimeout(stall);
      // What went into a tunnel that has since been replaced would wait for ever.
      if (answer && wasLost) {
        this.attempts.abort();
        this.attempts = new AbortController();
      }
      wasLost = answer === null;
      await pause(HEARTBEAT_MS);
    }
  }
}
