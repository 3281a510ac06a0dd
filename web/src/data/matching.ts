// What a search finds, as in src/view/search.cpp.

import type { Label } from "./model";
import type { Stacks } from "./stacks";

const TERM = /^(kernel|copy|collective|call|range|line|operator):(?!:)/;

export function labelMatcher(text: string): (label: Label & { terms: string[] }) => boolean {
  if (TERM.test(text)) return ({ terms }) => terms.includes(text);
  // Only ASCII letters have a case.
  const lower = (value: string): string => value.replace(/[A-Z]+/g, (run) => run.toLowerCase());
  const quoted = /^"(.+)"$/s.exec(text)?.[1];
  const wanted = lower(text);
  const fits = (name: string): boolean =>
    quoted === undefined ? lower(name).includes(wanted) : name === quoted;
  return (label) => fits(label.text) || fits(label.fullName ?? "");
}

/** Null unless the text is the term of a line or an operator. */
export function matchingStacks(text: string, stacks: Stacks): Set<number> | null {
  if (!/^(line|operator):(?!:)/.test(text)) return null;
  const found = new Set<number>();
  for (let stack = 1; stack < stacks.count; stack++) {
    const own = text.startsWith("line:") ? stacks.lineOf(stack) : stacks.operatorOf(stack);
    if (own?.terms?.includes(text)) found.add(stack);
  }
  return found;
}
