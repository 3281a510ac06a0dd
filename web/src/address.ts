// Keeps the page's state in the URL, so that it survives a reload, can be sent to someone, and Back
// undoes a jump.

import type { Place } from "./data/model";
import type { PageState, Session } from "./session";
import { type Signal, watchAll } from "./signal";

const SETTLE_MS = 150; // browsers limit how often the address may change

/** One key of the address. It is left out while its text is "". */
interface Field {
  key: string;
  signals: Parameters<typeof watchAll>[0];
  get(): string;
  set(text: string): void;
}

function pairIn(text: string): [number, number] | null {
  const found = /^(-?\d{1,18}),(-?\d{1,18})$/.exec(text);
  return found && [Number(found[1]), Number(found[2])];
}

/** The first of the values is the usual one. */
function oneOf<Value extends string>(key: string, signal: Signal<Value>, values: Value[]): Field {
  return {
    key,
    signals: [signal],
    get: () => (signal.value === values[0] ? "" : signal.value),
    set: (text) => (signal.value = values.find((value) => value === text) ?? values[0]),
  };
}

function textField(key: string, signal: Signal<string>): Field {
  return { key, signals: [signal], get: () => signal.value, set: (text) => (signal.value = text) };
}

function sliceField(session: Session): Field {
  let awaited: Place | null = null;
  // The analysis adds what a slice waited for, and the idle gaps.
  session.analysis.watch((analysis) => {
    const place = session.selection.value?.slice ?? awaited;
    if (analysis && place) void session.select(place);
  });
  return {
    key: "slice",
    signals: [session.selection],
    get() {
      const place = session.selection.value?.slice ?? (session.analysis.value ? null : awaited);
      return place ? `${place.lane},${place.index}` : "";
    },
    set(text) {
      const pair = pairIn(text);
      awaited = pair && { lane: pair[0], index: pair[1] };
      void session.select(awaited);
    },
  };
}

function fieldsOf(session: Session): Field[] {
  const { view, range, toggled, scroll, flameDevice } = session;
  return [
    {
      key: "view",
      signals: [view],
      get: () => `${Math.round(view.value.start)},${Math.round(view.value.end)}`,
      set(text) {
        const pair = pairIn(text);
        if (pair && pair[0] < pair[1]) session.show({ start: pair[0], end: pair[1] });
      },
    },
    {
      key: "range",
      signals: [range],
      get: () => (range.value ? `${range.value.start},${range.value.end}` : ""),
      set(text) {
        const pair = pairIn(text);
        range.value = pair && pair[0] < pair[1] ? { start: pair[0], end: pair[1] } : null;
      },
    },
    sliceField(session),
    {
      key: "rows",
      signals: [toggled],
      get: () => [...toggled.value].join(","),
      set: (text) => (toggled.value = new Set(text.match(/[gt]\d+/g))),
    },
    {
      key: "scroll",
      signals: [scroll],
      get: () => (scroll.value > 0 ? String(scroll.value) : ""),
      set: (text) => (scroll.value = Number(text) || 0),
    },
    {
      key: "gpu",
      signals: [flameDevice],
      get: () => String(flameDevice.value ?? ""),
      set: (text) => (flameDevice.value = /^\d+$/.test(text) ? Number(text) : null),
    },
  ];
}

/** The second run's keys begin with "after-". */
export function followAddress(page: PageState, sessions: Session[]): void {
  const fields: Field[] = [
    ...sessions.flatMap((session, n) =>
      fieldsOf(session).map((field) => ({ ...field, key: (n > 0 ? "after-" : "") + field.key })),
    ),
    textField("search", page.searchText),
    textField("tab", page.tab),
    oneOf("figures", page.scope, ["steps", "whole"]),
    oneOf("flame", page.flameMeasure, ["gpu", "idle", "memory"]),
    oneOf("by", page.flameGrouping, ["line", "operator"]),
  ];
  const address = (): string => {
    const encode = (text: string): string => encodeURIComponent(text).replaceAll("%2C", ",");
    const parts = fields.flatMap((field) =>
      field.get() ? `${field.key}=${encode(field.get())}` : [],
    );
    return `#${parts.join("&")}`;
  };
  const read = (isFirst: boolean): void => {
    const parameters = new URLSearchParams(location.hash.slice(1));
    for (const field of fields) {
      const text = parameters.get(field.key) ?? "";
      // A slice may be on its way, and must then be called off.
      if (isFirst || text !== field.get() || field.key.endsWith("slice")) field.set(text);
    }
  };
  read(true);
  // In a notebook's frame, the address and the history are not ours.
  if (window.parent !== window) return;
  addEventListener("popstate", () => read(false));

  let timer = 0;
  let isJumping = false;
  const writeSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      isJumping = false;
      history.replaceState(null, "", address());
    }, SETTLE_MS);
  };
  watchAll(
    fields.flatMap(({ signals }) => signals),
    writeSoon,
  );
  page.jumps.watch((count) => {
    if (count === 0 || isJumping) return; // those of a key that is held down are one
    history.replaceState(null, "", address());
    history.pushState(null, "", address());
    isJumping = true;
    writeSoon();
  });
}
