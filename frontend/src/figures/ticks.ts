/** Round values between two ends, about `wanted` of them. */
export function ticks(low: number, high: number, wanted: number, steps?: number[]): number[] {
  const rough = (high - low) / Math.max(wanted, 1);
  if (!(rough > 0)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = (steps?.find((each) => each >= rough) ??
    [1, 2, 5, 10].map((m) => m * power).find((each) => each >= rough)) as number;
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)) + 0);
}

const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];

/** Ticks that fall on whole minutes and hours once the span is long enough. */
export function timeTicks(start_s: number, end_s: number, wanted: number): number[] {
  return ticks(start_s, end_s, wanted, (end_s - start_s) / wanted > 10 ? CLOCK_STEPS : undefined);
}
