/** Turns a title into the last part of a URL: "Crème Brûlée" becomes "creme-brulee". */
export function slugify(title) {
  return title
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '-');
}
