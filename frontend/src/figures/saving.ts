export type ImageFormat = "svg" | "png";

const STYLES = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "opacity",
  "font-size",
  "font-weight",
];

function asDataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.readAsDataURL(blob);
  });
}

/** A copy that needs neither this page's styles nor its server. */
async function standalone(svg: SVGSVGElement): Promise<Blob> {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  const originals = svg.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(originals[index]);
    for (const name of STYLES) element.setAttribute(name, style.getPropertyValue(name));
  });
  for (const control of copy.querySelectorAll("[data-control]")) control.remove();
  for (const image of copy.querySelectorAll("image")) {
    const response = await fetch(image.href.baseVal);
    image.setAttribute("href", await asDataUrl(await response.blob()));
  }
  copy.setAttribute("font-family", "Inter, Helvetica, Arial, sans-serif");
  copy.style.background = getComputedStyle(svg).backgroundColor;
  return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
}

async function rasterised(svg: Blob): Promise<Blob> {
  const image = new Image();
  image.src = await asDataUrl(svg);
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * 3, image.height * 3);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export async function saveFigure(svg: SVGSVGElement, name: string, format: ImageFormat) {
  const drawing = await standalone(svg);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(format === "svg" ? drawing : await rasterised(drawing));
  link.download = `${name}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
