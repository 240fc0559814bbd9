/**
 * `{ ...object, ...more }`, for what is made by the ten thousand. In Node 20, a literal that opens
 * with a spread and then adds a field gets a hidden class of its own: that outweighs the object,
 * and slows all code that reads it.
 */
export function withFields<Base extends object, More extends object>(object: Base, more: More) {
  return Object.assign({}, object, more) as Omit<Base, keyof More> & More;
}
