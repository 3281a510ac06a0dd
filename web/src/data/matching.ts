// What a search finds, as in src/view/search.cpp.

import type { Label } from "./model";
import type { Stacks } from "./stacks";

export function isTerm(text: string): boolean {
  return /^(kernel|copy|collective|call|range|line|operator):(?!:)/.test(text);
}

function matcher(text: string): (names: string[], terms: string[]) => boolean {
  if (isTerm(text)) return (_, terms) => terms.includes(text);
  // Only ASCII letters have a case.
  const lower = (value: string): string => value.replace(/[A-Z]+/g, (run) => run.toLowerCase());
  const quoted = /^"(.+)"$/s.exec(text)?.[1];
  const wanted = lower(text);
  return (names) =>
    names.some((name) => (quoted === undefined ? lower(name).includes(wanted) : name === quoted));
}

export function labelMatcher(text: string): (label: Label & { terms: string[] }) => boolean {
  const matches = matcher(text);
  return (label) => matches([label.text, label.fullName ?? ""], label.terms);
}

/** Those whose line or operator matches. */
export function matchingStacks(text: string, stacks: Stacks): Set<number> {
  const matches = matcher(text);
  const found = new Set<number>();
  for (let stack = 1; stack < stacks.count; stack++) {
    const [line, operator] = [stacks.lineOf(stack), stacks.operatorOf(stack)];
    const terms = [...(line?.terms ?? []), ...(operator?.terms ?? [])];
    if (matches([line?.label ?? "", operator?.name ?? ""], terms)) found.add(stack);
  }
  return found;
}
