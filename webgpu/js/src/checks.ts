// Checks of plain values. JavaScript's callers have no compiler, and a wrong value would silently become 0.
import type { ItemType } from "./arguments.ts";
import { UpsweepError } from "./errors.ts";

export function has<Key extends string>(value: unknown, key: Key): value is Record<Key, unknown> {
  return typeof value === "object" && value !== null && key in value;
}

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if (typeof value === "object" && value !== null) return `of type ${value.constructor?.name ?? "Object"}`;
  return String(value);
}

export class Checks {
  readonly verb: string;

  constructor(verb: string) {
    this.verb = verb;
  }

  reject(message: string): never {
    throw new UpsweepError(this.verb, message);
  }

  mustBe(name: string, value: unknown, rule: string): never {
    this.reject(`${name} is ${describe(value)}, but must be ${rule}`);
  }

  integer(name: string, value: unknown, least = 0, most = Number.MAX_SAFE_INTEGER): number {
    if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `no less than ${least}` : `from ${least} to ${most}`;
    this.mustBe(name, value, `an integer ${range}`);
  }

  oneOf<T>(name: string, value: unknown, choices: readonly T[]): T {
    if (!choices.includes(value as T)) this.mustBe(name, value, `one of ${choices.map(describe).join(", ")}`);
    return value as T;
  }

  itemType(value: unknown): ItemType {
    return this.oneOf("options.type", value, ["u32", "i32", "f32"]);
  }

  flag(name: string, value: unknown): boolean {
    return value !== undefined && this.oneOf(name, value, [false, true]);
  }

  /** Refuses a misspelt name, which would leave a default in force. */
  fields<T extends object>(name: string, given: T, known: readonly (keyof T & string)[]): T {
    if (typeof given !== "object" || given === null) this.mustBe(name, given, `{ ${known.join(", ")} }`);
    const unknown = Object.keys(given).find((key) => !(known as readonly string[]).includes(key));
    if (unknown !== undefined) this.reject(`${name}.${unknown} is unknown; there are ${known.join(", ")}`);
    return given;
  }
}
