// What stacks_json() in src/view/messages.cpp sends. A stack is the number of its innermost frame.

export interface Site {
  kind: "user" | "other" | "operator" | "backward";
  name: string;
  // Of code.
  place?: string;
  file?: string;
  source?: string;
  package?: string;
  isFrameworks?: boolean;
  // Of an operator.
  terms?: string[];
}

export interface Line {
  label: string;
  terms: string[];
}

export interface StackTables {
  sites: Site[];
  lines: Line[];
  toCaller: number[];
  siteOf: number[];
  lineOf: (number | null)[];
}

export function isOperator({ kind }: Site): boolean {
  return kind === "operator" || kind === "backward";
}

export class Stacks {
  constructor(private readonly tables: StackTables) {}

  /** With the stack 0, which has no frames. */
  get count(): number {
    return this.tables.siteOf.length;
  }

  /** The innermost first. */
  *frames(stack: number): Generator<{ frame: number; site: Site }> {
    const { sites, siteOf, toCaller } = this.tables;
    for (let frame = stack; frame > 0; frame -= toCaller[frame])
      yield { frame, site: sites[siteOf[frame]] };
  }

  /** The line that the report gives the stack's time to. */
  lineOf(stack: number): Line | null {
    const line = this.tables.lineOf[stack];
    return line === null ? null : this.tables.lines[line];
  }

  operatorOf(stack: number): Site | null {
    for (const { site } of this.frames(stack)) if (isOperator(site)) return site;
    return null;
  }
}
