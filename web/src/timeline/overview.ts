import type { Picture } from "../data/blocks";
import { lanesOf, lengthOf, mainLaneOf, tracksOf } from "../data/model";
import { onDrag } from "../dom";
import type { Session } from "../session";
import { currentInks, theme } from "../theme";
import { Pictures } from "./pictures";
import { Pixels, rgbOf } from "./pixels";
import { Scale, Surface } from "./surface";

const MOST_LANES = 200;

/** For each pixel, the busy shares of all lanes added up. */
function activityOf(picture: Picture, scale: Scale): Float32Array {
  const activity = new Float32Array(scale.width);
  for (const blocks of picture.lanes.values()) {
    for (let n = 0; n < blocks.length; n++) {
      const [left, right] = [scale.x(blocks.start(n)), scale.x(blocks.end(n))];
      const density = blocks.amount(n) / Math.max(blocks.end(n) - blocks.start(n), 1);
      for (let x = Math.max(Math.floor(left), 0); x < Math.min(right, scale.width); x++) {
        activity[x] += density * (Math.min(right, x + 1) - Math.max(left, x));
      }
    }
  }
  return activity;
}

/** The whole trace, with the part that is in view. A drag moves that part, or draws a new one. */
export function overview(session: Session): Surface {
  const tracks = tracksOf(session.outline);
  const streams = tracks.filter((track) => track.kind === "stream");
  const shown = streams.length > 0 ? streams : tracks.filter(({ name }) => name === tracks[0].name);
  const lanes = shown
    .flatMap((track) => (track.isPlot ? [mainLaneOf(track)] : lanesOf(track)))
    .slice(0, MOST_LANES);
  let drawn: { picture: Picture; activity: Float32Array } | null = null;

  const pixels = new Pixels();
  const scaleNow = (): Scale => new Scale(session.bounds, surface.width);
  const surface: Surface = new Surface("overview", (context) => {
    const [scale, inks, height] = [scaleNow(), currentInks(), surface.height];
    if (lanes.length > 0) pictures.want(lanes, scale);
    const picture = pictures.current;
    if (picture && picture !== drawn?.picture)
      drawn = { picture, activity: activityOf(picture, scale) };
    const full = Math.max(1, ...(drawn?.activity ?? []));
    const left = Math.floor(scale.x(session.view.value.start));
    const right = Math.max(Math.ceil(scale.x(session.view.value.end)), left + 3);
    const [inside, outside] = [inks.plot, inks.line].map(rgbOf);
    pixels.clear(0, scale.width, height);
    drawn?.activity.forEach((share, x) => {
      const level = height - 2 - Math.ceil(((height - 6) * share) / full);
      pixels.fill(x, x + 1, level, height - 2, x >= left && x < right ? inside : outside, 1);
    });
    pixels.drawOn(context);
    context.strokeStyle = inks.accent;
    context.lineWidth = 1.5;
    context.strokeRect(left + 0.75, 1, right - left - 1.5, height - 2);
  });
  const pictures = new Pictures(session.source, surface.redraw);

  const timeOf = (event: PointerEvent): number => scaleNow().time(surface.pointOf(event).x);
  onDrag(
    surface.canvas,
    (start) => {
      const [view, from] = [session.view.value, timeOf(start)];
      const reach = 4 * scaleNow().timePerPixel;
      const movesView =
        from > view.start - reach &&
        from < view.end + reach &&
        lengthOf(view) < 0.9 * lengthOf(session.bounds);
      return (event) => {
        const to = timeOf(event);
        if (movesView) session.show({ start: view.start + to - from, end: view.end + to - from });
        else session.show({ start: Math.min(from, to), end: Math.max(from, to) });
      };
    },
    (click) => {
      session.jump();
      const half = lengthOf(session.view.value) / 2;
      session.show({ start: timeOf(click) - half, end: timeOf(click) + half });
    },
  );
  theme.watch(surface.redraw);
  return surface;
}
