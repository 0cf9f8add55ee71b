// From the files in shaders/ to the text of one module, and to what a planner must know of it.

// The build embeds the files, by their paths.
declare const SHADER_FILES: Record<string, string>;

export interface Binding {
  name: string;
  index: number;
  type: GPUBufferBindingType;
}

function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`upsweep: a shader lacks ${what}`);
  return value;
}

function shaderFile(name: string): string {
  return found(SHADER_FILES[name], name);
}

/** `number` is a literal, or the name of a constant that is declared as one. */
function valueIn(source: string, number: string): number {
  const literal = /^\d/.test(number) ? number : source.match(`const ${number} = (\\d+)u;`)?.[1];
  return Number.parseInt(found(literal, number), 10);
}

const constants: Record<string, number> = {};

/** One of those in constants.wgsl. */
export function constant(name: string): number {
  constants[name] ??= valueIn(shaderFile("constants.wgsl"), name);
  return constants[name];
}

export function declare(constants: Record<string, number | boolean>): string {
  return Object.entries(constants)
    .map(([name, value]) => `const ${name} = ${value}${typeof value === "number" ? "u" : ""};\n`)
    .join("");
}

export function include(file: string): string {
  return `// include ${file}\n`;
}

function withIncludedFiles(source: string): string {
  return source.replace(/^\/\/ include (.*)/gm, (_, file: string) => withIncludedFiles(shaderFile(file)));
}

// It ends at its own indentation.
const MARKED_LOOP = /^( *)for \(var (\w+) = (\w+); \2 < (\w+); \2\+\+\) \{ {2}\/\/ unroll\n(.*?^\1\}\n)/gms;

/** Puts each included file in place of its line, and unrolls the marked loops, so arrays stay in registers. */
export function expand(source: string): string {
  const whole = withIncludedFiles(source);
  const unroll = (text: string): string =>
    text.replace(
      MARKED_LOOP,
      (_, indent: string, name: string, first: string, bound: string, rest: string) => {
        const body = unroll(rest);
        let copies = "";
        for (let i = valueIn(whole, first); i < valueIn(whole, bound); i++) {
          copies += `${indent}{ let ${name} = ${i}u;\n${body}`;
        }
        return copies;
      },
    );
  return unroll(whole);
}

export function bindingsIn(source: string): Binding[] {
  return Array.from(source.matchAll(/@binding\((\d+)\) var<(.*?)> (\w+)/g), ([, index, space, name]) => ({
    name,
    index: Number(index),
    type: space === "uniform" ? "uniform" : space === "storage" ? "read-only-storage" : "storage",
  }));
}

/** The names of a Job's words, in order. */
export function jobFieldsIn(source: string): string[] {
  return ["Grid", "Job"].flatMap((struct) => {
    const members = found(source.match(`struct ${struct} \\{[^}]*`)?.[0], struct);
    return members.match(/\w+(?=: u32,)/g) ?? [];
  });
}
