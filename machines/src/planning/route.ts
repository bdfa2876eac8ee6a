import { excerpt, suggestName, type Task } from '@assay/contracts';
import type { FieldTest, Recipe } from '@assay/contracts/recipes';
import { hasTopLevelKey } from './draft-keys.ts';

const DEFAULT_RECIPE = 'answer';
/** Keywords are looked for in this much of the goal. */
const GOAL_CHARS = 10_000;
/** A letter of a script that puts spaces between its words. */
const SPACED =
  '[^\\P{L}\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー]';
const INSIDE_WORD = new RegExp(`^(?:${SPACED}|\\p{N})(?:${SPACED}|[\\p{N}\\p{M}])$|^\\p{M}${SPACED}$`, 'u');

export interface Routed {
  recipe: Recipe;
  why: string;
}

const fold = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replaceAll('’', "'").replace(/\s+/g, ' ').trim();

function hasWord(goal: string, keyword: string): boolean {
  const splitsWord = (at: number) => at > 0 && INSIDE_WORD.test(goal.slice(at - 1, at + 1));
  for (let at = goal.indexOf(keyword); at !== -1; at = goal.indexOf(keyword, at + 1))
    if (!splitsWord(at) && !splitsWord(at + keyword.length)) return true;
  return false;
}

/** The first of the highest-ranking candidates. Rank 0 is no match. */
function best(candidates: (Routed & { rank: number })[]): Routed | undefined {
  return candidates.filter(({ rank }) => rank > 0).sort((one, other) => other.rank - one.rank)[0];
}

function byKeywords(task: Task, recipes: Recipe[]): Routed | undefined {
  const candidates = recipes.filter(({ routing }) => routing.keywords.length > 0);
  const goal = candidates.length > 0 ? fold(task.goal.slice(0, GOAL_CHARS)) : '';
  return best(
    candidates.map((recipe) => {
      const found = [...new Set(recipe.routing.keywords.map(fold))].filter((word) => hasWord(goal, word));
      const words = found.map((word) => `"${word}"`).join(', ');
      return {
        recipe,
        rank: found.length,
        why: `the goal has the keyword${found.length > 1 ? 's' : ''} ${words}`,
      };
    }),
  );
}

function byFields(task: Task, recipes: Recipe[]): Routed | undefined {
  const passes = (test: FieldTest) =>
    'has' in test ? task[test.has] !== undefined : hasTopLevelKey(task.draft ?? '', test.draftKey);
  const describe = (test: FieldTest) =>
    'has' in test ? `the task has "${test.has}"` : `the draft has the top-level key "${test.draftKey}"`;
  return best(
    recipes.flatMap((recipe) =>
      recipe.routing.fields
        .filter((tests) => tests.every(passes))
        .map((tests) => ({
          recipe,
          // A test of the draft's key is two tests: that there is a draft, and what is in it.
          rank: tests.reduce((sum, test) => sum + ('has' in test ? 1 : 2), 0),
          why: tests.map(describe).join(' and '),
        })),
    ),
  );
}

/** Fields say what kind of work is wanted. A keyword takes the task from them only for a recipe that can do it. */
function byContent(task: Task, recipes: Recipe[]): Routed | undefined {
  const own = recipes.filter(({ routing }) => !routing.shipped);
  const fielded = byFields(task, own) ?? byFields(task, recipes);
  const fits = ({ plan }: Recipe) =>
    !fielded ||
    plan.artifact === fielded.recipe.plan.artifact ||
    (task.workspace !== undefined && plan.writer.tools.length > 0);
  return byKeywords(task, recipes.filter(fits)) ?? fielded;
}

function byFamily(task: Task, family: string, recipes: Recipe[]): Routed | string {
  const members = recipes.filter(({ routing }) => routing.family === family);
  const why = `the task's family is "${excerpt(family, 64)}"`;
  const chosen = members.length > 1 ? byContent(task, members) : undefined;
  if (chosen) return { recipe: chosen.recipe, why: `${why} and ${chosen.why}` };
  if (members[0]) return { recipe: members[0], why };
  const known = [...new Set(recipes.flatMap(({ routing }) => routing.family ?? []))];
  return `family: no recipe has the family "${excerpt(family, 64)}". ${suggestName(family, known)}`;
}

function byName(name: string, recipes: Recipe[], why: string): Routed | string {
  const recipe = recipes.find((candidate) => candidate.name === name);
  if (recipe) return { recipe, why };
  const known = recipes.map((candidate) => candidate.name);
  return `recipe: there is no recipe "${excerpt(name, 64)}". ${suggestName(name, known)}`;
}

/** The task's recipe, or why it is refused. */
export function routeTask(task: Task, recipes: Recipe[]): Routed | string {
  if (task.recipe !== undefined) return byName(task.recipe, recipes, 'the task names it');
  if (task.family !== undefined) return byFamily(task, task.family, recipes);
  const fallback = recipes.find(({ routing }) => routing.isDefault)?.name ?? DEFAULT_RECIPE;
  return (
    byContent(task, recipes) ??
    byName(fallback, recipes, 'it is the default, and no field or keyword matched')
  );
}
