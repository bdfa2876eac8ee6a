/** A lead smaller than this is only the chat template's opening, which is not worth another caller's prefix. */
const MIN_LEAD_TOKENS = 16;

export interface Slot {
  held: number;
  shared: number;
}

/** Which slot to run a prompt in. `slots` come least recently used first, with the tokens they hold and share. */
export function chooseSlot<T extends Slot>(slots: [T, ...T[]], promptTokens: number): T {
  const [oldest] = slots;
  const best = slots.reduce((leader, slot) => (slot.shared > leader.shared ? slot : leader));
  const lead = best.shared - oldest.shared;
  const neededLead = oldest.held === 0 ? Math.max(MIN_LEAD_TOKENS, promptTokens / 2) : MIN_LEAD_TOKENS;
  return lead >= neededLead ? best : oldest;
}
