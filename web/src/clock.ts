// How moments are written: from the trace's start, or for a log by the clock on the wall.

import { type Interval, type Outline, type WallClock, isLog } from "./data/model";
import { formatMoment } from "./format";

const SECOND = 1e9;
const DAY = 86_400 * SECOND;
const ROUND_SECONDS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200,
];
const LONG = 1000 * SECOND; // from here on, hours and minutes read better than seconds

function roundGap(least: number, isInMinutes: boolean): number {
  const decimal = (unit: number): number => {
    const power = 10 ** Math.floor(Math.log10(Math.max(least / unit, 1)));
    return unit * power * ([1, 2, 5].find((factor) => factor * power * unit >= least) ?? 10);
  };
  if (!isInMinutes || least <= SECOND) return decimal(1);
  const seconds = ROUND_SECONDS.find((own) => own * SECOND >= least);
  return seconds === undefined ? decimal(DAY) : seconds * SECOND;
}

function hoursAndMinutes(time: number, precision: number, hourDigits: number): string {
  const two = (number: number): string => String(Math.floor(number) % 60).padStart(2, "0");
  const seconds = Math.floor(time / SECOND);
  const hours = String(Math.floor(seconds / 3600)).padStart(hourDigits, "0");
  const decimals = Math.max(0, Math.ceil(Math.log10(SECOND / Math.max(precision, 1)) - 1e-9));
  const fraction = String(Math.floor(time - seconds * SECOND)).padStart(9, "0");
  return (
    `${hours}:${two(seconds / 60)}` +
    (precision >= 60 * SECOND && hourDigits === 2 ? "" : `:${two(seconds)}`) +
    (decimals > 0 ? `.${fraction.slice(0, decimals)}` : "")
  );
}

function elapsed(time: number, precision: number): string {
  return time >= LONG ? hoursAndMinutes(time, precision, 1) : formatMoment(time, precision);
}

class Wall {
  /** From the midnight before time 0. */
  readonly offset: number;
  readonly zone: string;
  private readonly firstDay: number;

  constructor(private readonly clock: WallClock) {
    const minutes =
      clock.kind === "utc" ? -new Date(clock.originSeconds * 1000).getTimezoneOffset() : 0;
    const seconds = clock.originSeconds + 60 * minutes;
    this.firstDay = Math.floor(seconds / 86_400);
    this.offset = (seconds - this.firstDay * 86_400) * SECOND + clock.originNanoseconds;
    const ahead = hoursAndMinutes(Math.abs(minutes) * 60 * SECOND, Infinity, 2);
    const utc = minutes === 0 ? "UTC" : `UTC${minutes > 0 ? "+" : "−"}${ahead}`;
    this.zone = clock.kind === "utc" ? utc : "";
  }

  date(time: number): string {
    const day = Math.floor((time + this.offset) / DAY);
    if (this.clock.kind === "time-of-day") return day === 0 ? "" : `day ${day + 1}`;
    return new Date((this.firstDay + day) * 86_400_000).toISOString().slice(0, 10);
  }

  timeOfDay(time: number, precision: number): string {
    return hoursAndMinutes((((time + this.offset) % DAY) + DAY) % DAY, precision, 2);
  }
}

export class Clock {
  private readonly wall: Wall | null;
  /** Beside GPU work the axis counts from the start, as the report does. */
  private readonly axis: Wall | null;

  constructor(outline: Outline) {
    this.wall = outline.clock && new Wall(outline.clock);
    this.axis = isLog(outline) ? this.wall : null;
  }

  /** What the axis leaves out, such as the date. */
  caption(view: Interval): string {
    return this.axis ? `${this.axis.date(Math.max(view.start, 0))} ${this.axis.zone}`.trim() : "";
  }

  /** Round moments, at least `least` apart. */
  ticks(view: Interval, least: number): { time: number; text: () => string }[] {
    const { axis } = this;
    const gap = roundGap(Math.max(least, 1), axis !== null || view.end >= LONG);
    const offset = axis?.offset ?? 0;
    const first = Math.ceil((view.start + offset) / gap);
    const length = Math.floor((view.end + offset) / gap) - first + 1;
    const textOf = (time: number): string => {
      if (!axis)
        return view.end >= LONG && time >= 0 ? hoursAndMinutes(time, gap, 1) : elapsed(time, gap);
      return ((time + offset) % DAY === 0 && axis.date(time)) || axis.timeOfDay(time, gap);
    };
    return Array.from({ length }, (_, n) => {
      const time = (first + n) * gap - offset;
      return { time, text: () => textOf(time) };
    });
  }

  /** As the axis has it, with enough digits to tell it from one `precision` away. */
  moment(time: number, precision: number): string {
    return this.axis ? this.reading(time, precision) : elapsed(time, precision);
  }

  /** By the wall clock if that is known, with no more zeros than it needs. */
  reading(time: number, precision: number): string {
    const { wall } = this;
    if (!wall) return elapsed(time, precision);
    const unit = Math.min(10 ** Math.ceil(Math.log10(Math.max(precision, 1e6))), SECOND);
    const rounded = Math.round((time + wall.offset) / unit) * unit - wall.offset;
    const timeOfDay = wall.timeOfDay(rounded, unit).replace(/\.0+$/, "");
    return `${wall.date(rounded)} ${timeOfDay} ${wall.zone}`.trim();
  }
}
