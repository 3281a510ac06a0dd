/** A colour's three bytes, in the order that an image keeps them. */
export function rgbOf(hex: string): number {
  const value = parseInt(hex.trim().slice(1), 16);
  return (value >> 16) | (value & 0xff00) | ((value & 0xff) << 16);
}

/**
 * Rectangles drawn by hand, without blending. A screen has tens of thousands of thin ones, which a
 * canvas draws many times slower, above all where it has no GPU.
 */
export class Pixels {
  private readonly canvas = document.createElement("canvas");
  private image = new ImageData(1, 1);
  private words = new Uint32Array(0);
  private top = 0;

  /** Starts on a picture of the rows from `top` on. */
  clear(top: number, width: number, height: number): void {
    this.top = top;
    if (this.image.width === width && this.image.height === height) {
      this.words.fill(0);
      return;
    }
    this.image = new ImageData(width, Math.max(height, 1));
    this.words = new Uint32Array(this.image.data.buffer);
    [this.canvas.width, this.canvas.height] = [width, this.image.height];
  }

  fill(
    left: number,
    right: number,
    top: number,
    bottom: number,
    rgb: number,
    opacity: number,
  ): void {
    const { words } = this;
    const { width, height } = this.image;
    const word = rgb | ((opacity * 255) << 24);
    const from = Math.max(left, 0);
    const count = Math.min(right, width) - from;
    const end = Math.min(bottom - this.top, height) * width;
    if (count <= 0) return;
    for (let at = Math.max(top - this.top, 0) * width + from; at < end; at += width) {
      if (count === 1) words[at] = word;
      else words.fill(word, at, at + count);
    }
  }

  drawOn(context: CanvasRenderingContext2D): void {
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.canvas, 0, this.top);
  }
}
