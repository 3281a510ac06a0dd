import { Signal } from "./signal";

export type Theme = "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

// Storage can be forbidden, above all to a file that was opened from mail.
function remembered(choice?: Theme): string | null {
  try {
    if (choice) localStorage.setItem("warptrace-theme", choice);
    return localStorage.getItem("warptrace-theme");
  } catch {
    return null;
  }
}

function preferred(): Theme {
  const choice = remembered();
  if (choice === "light" || choice === "dark") return choice;
  return systemIsDark.matches ? "dark" : "light";
}

export const theme = new Signal(preferred());
theme.watch((name) => (document.documentElement.dataset.theme = name));
systemIsDark.addEventListener("change", () => (theme.value = preferred()));

export function toggleTheme(): void {
  theme.value = theme.value === "dark" ? "light" : "dark";
  remembered(theme.value);
}

const INKS = [
  "text",
  "faint",
  "line",
  "grid",
  "page",
  "band",
  "accent",
  "plot",
  "cache",
  "slow",
  "saving",
  "font",
] as const;

/** The style sheet's values, for drawing on a canvas. */
export type Inks = Record<(typeof INKS)[number], string>;

export function currentInks(): Inks {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(INKS.map((ink) => [ink, style.getPropertyValue(`--${ink}`)])) as Inks;
}
