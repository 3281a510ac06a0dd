/** A value that tells those who watch it of each change. */
export class Signal<Value> {
  private readonly watchers: ((value: Value) => void)[] = [];

  constructor(private current: Value) {}

  get value(): Value {
    return this.current;
  }

  set value(value: Value) {
    if (value === this.current) return;
    this.current = value;
    for (const watcher of this.watchers) watcher(value);
  }

  /** Also calls `watcher` at once. */
  watch(watcher: (value: Value) => void): void {
    this.watchers.push(watcher);
    watcher(this.current);
  }
}

interface Watchable {
  watch(watcher: () => void): void;
}

export function watchAll(signals: Watchable[], watcher: () => void): void {
  for (const signal of signals) signal.watch(watcher);
}

/** Passes on an answer only if nothing has been asked since. */
export class Latest {
  private asked = 0;

  async take<Answer>(question: Promise<Answer>, use: (answer: Answer) => void): Promise<void> {
    const own = ++this.asked;
    const answer = await question;
    if (own === this.asked) use(answer);
  }

  forget(): void {
    this.asked++;
  }
}
