import type { TrailEntry } from '@assay/contracts';
import { svg } from '../dom.ts';
import { draftName } from '../words.ts';

const [WIDTH, HEIGHT, SIDE, TOP, BOTTOM] = [300, 104, 24, 20, 24];
/** With more points than this, only the best one is labelled. */
const MOST_LABELS = 8;

export interface Point extends Pick<TrailEntry, 'revision' | 'verdict'> {
  score: number;
  best: boolean;
}

/** The score of each draft, on a fixed scale of 0 to 100 so that a small change looks small. */
export function scoreChart(points: Point[]): SVGElement {
  const xOf = (index: number) => SIDE + (index * (WIDTH - 2 * SIDE)) / (points.length - 1);
  const yOf = (score: number) => TOP + ((100 - score) * (HEIGHT - TOP - BOTTOM)) / 100;
  const told = points.map((point) => `${draftName(point)}: ${point.score}`).join(', ');
  const dots = points.flatMap((point, index) => {
    const [x, y] = [xOf(index), yOf(point.score)];
    const labelled = point.best || points.length <= MOST_LABELS;
    return [
      svg('circle', { cx: x, cy: y, r: 4, class: `${point.verdict}${point.best ? ' best' : ''}` }),
      labelled && svg('text', { x, y: y - 9, class: 'value' }, `${point.score}`),
      labelled &&
        svg('text', { x, y: HEIGHT - 4 }, points.length > 5 ? `${point.revision + 1}` : draftName(point)),
    ];
  });
  return svg(
    'svg',
    { class: 'chart', viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img', 'aria-label': `Scores. ${told}` },
    ...[0, 100].map((score) => svg('line', { x1: 0, x2: WIDTH, y1: yOf(score), y2: yOf(score) })),
    svg('polyline', { points: points.map(({ score }, index) => `${xOf(index)},${yOf(score)}`).join(' ') }),
    ...dots,
  );
}
