import { z } from "zod";

/** The fields of `Read` that `Api` does not have, or has with another type. JSON has no dates. */
type Strays<Read, Api, Name = never> = Read extends readonly (infer Item)[]
  ? Api extends readonly (infer ApiItem)[]
    ? Strays<Item, ApiItem, Name>
    : Name
  : Read extends object
    ? {
        [Key in keyof Read]-?: Key extends keyof Api
          ? Strays<NonNullable<Read[Key]>, NonNullable<Api[Key]>, Key>
          : Key;
      }[keyof Read]
    : Read extends (Api extends Date ? string : Api)
      ? never
      : Name;

type Within<Shape extends z.ZodRawShape, Api> =
  Strays<z.output<z.ZodObject<Shape>>, Api> extends infer Names
    ? [Names] extends [never]
      ? unknown
      : { notInTheApi: Names }
    : never;

/**
 * `z.object` for some fields of one of the official client's types. A field that is misspelt, or of
 * the wrong type, would silently read as absent. Here it does not compile.
 */
export function fieldsOf<Api>() {
  return <Shape extends z.ZodRawShape>(shape: Shape & Within<Shape, Api>) => z.object<Shape>(shape);
}
