type Units = [name: string, size: number][];

const TIME: Units = [
  ["ns", 1],
  ["µs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
];

function unitFor(value: number, units: Units): Units[number] {
  return units.filter(([, size]) => Math.abs(value) >= size * 0.9995).at(-1) ?? units[0];
}

function scaled(value: number, units: Units): string {
  const [name, size] = unitFor(value, units);
  const number = Math.abs(value / size);
  const decimals = size === 1 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
  return `${(value / size).toFixed(decimals)} ${name}`;
}

export function formatDuration(nanoseconds: number): string {
  return scaled(nanoseconds, [...TIME, ["min", 6e10], ["h", 3.6e12]]);
}

/** A moment, with enough digits to tell it from one `precision` away. */
export function formatMoment(nanoseconds: number, precision: number): string {
  const [name, size] = unitFor(Math.max(Math.abs(nanoseconds), precision), TIME);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(precision, 1)) - 1e-9));
  const grouped = (nanoseconds / size)
    .toFixed(decimals)
    .replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u2009");
  return `${grouped} ${name}`;
}

export function formatBytes(bytes: number): string {
  return scaled(
    bytes,
    ["B", "KiB", "MiB", "GiB", "TiB"].map((name, n) => [name, 1024 ** n]),
  );
}

export function formatBandwidth(bytesPerSecond: number): string {
  return scaled(
    bytesPerSecond,
    ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"].map((name, n) => [name, 1000 ** n]),
  );
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

/** Rounding never turns "a little" into "none", or "nearly all" into "all". */
export function formatShare(part: number, whole: number): string {
  if (whole <= 0) return "–";
  const percent = (100 * part) / whole;
  if (part > 0 && percent < 0.05) return "<0.1%";
  if (part < whole && percent >= 99.95) return ">99.9%";
  return `${percent.toFixed(part === 0 || part === whole ? 0 : 1)}%`;
}

export function formatChange(nanoseconds: number): string {
  return (nanoseconds > 0 ? "+" : "") + formatDuration(nanoseconds);
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** A sentence from the terminal's report, with its units set as they are here. */
export function typeset(text: string): string {
  return text
    .replace(
      /(\d) (ns|us|ms|s|min|h|[KMGT]iB|[kM]?[WJ])\b/g,
      (_, digit: string, unit: string) => `${digit}\u00a0${unit.replace("u", "µ")}`,
    )
    .replaceAll(" -> ", " → ");
}

/** A plot's value where there is little room. */
export function formatRoughValue(value: number, unit: string): string {
  if (unit === "MiB") return formatBytes(value * 2 ** 20);
  return formatValue(value < 100 ? Number(value.toPrecision(3)) : Math.round(value), unit);
}

/** A plot's value, as exactly as a log has it. */
export function formatValue(value: number, unit: string): string {
  if (unit === "bytes") return formatBytes(value);
  const number = value.toLocaleString("en-US", { maximumFractionDigits: value < 1e4 ? 3 : 1 });
  return unit === "" || unit === "%" ? number + unit : `${number} ${unit}`;
}
