// The one error that Upsweep throws, and the error scopes through which a device reports later.

/** `"device"` means that the device could not build a kernel, or does not answer. */
export type ErrorKind = "bad_argument" | "no_memory" | "device";

export class UpsweepError extends Error {
  override readonly name = "UpsweepError";
  readonly kind: ErrorKind;

  constructor(verb: string, message: string, kind: ErrorKind = "bad_argument") {
    super(`${verb}: ${message}`);
    this.kind = kind;
  }
}

export interface Failure {
  message: string;
  kind: ErrorKind;
}

/** Something made on the device. `verdict` never rejects. */
export interface Guarded<T> {
  made: T;
  verdict: Promise<Failure | undefined>;
}

export async function firstFailure(verdicts: Promise<Failure | undefined>[]): Promise<Failure | undefined> {
  return (await Promise.all(verdicts)).find((failure) => failure !== undefined);
}

/** Keeps what the device reports during `work` from the user's own scopes. `kind` is for invalid work. */
export function guard<T>(device: GPUDevice, cause: string, kind: ErrorKind, work: () => T): Guarded<T> {
  const pop = (meaning: ErrorKind): Promise<Failure | undefined> =>
    device.popErrorScope().then(
      (error) => (error ? { message: `${cause}: ${error.message}`, kind: meaning } : undefined),
      (refusal: Error) => ({ message: `the device does not answer: ${refusal.message}`, kind: "device" }),
    );
  device.pushErrorScope("validation");
  device.pushErrorScope("internal");
  device.pushErrorScope("out-of-memory");
  let made: T;
  let verdict: Promise<Failure | undefined>;
  try {
    made = work();
  } finally {
    verdict = firstFailure([pop("no_memory"), pop("device"), pop(kind)]);
  }
  return { made, verdict };
}

/** An error scope need not say what is wrong with the code, and Firefox's does not. */
export function guardShader(
  device: GPUDevice,
  cause: string,
  kind: ErrorKind,
  descriptor: GPUShaderModuleDescriptor,
): Guarded<GPUShaderModule> {
  const { made, verdict } = guard(device, cause, kind, () => device.createShaderModule(descriptor));
  const explain = async (failure: Failure): Promise<Failure> => {
    const errors = (await made.getCompilationInfo()).messages.filter(({ type }) => type === "error");
    const lines = errors.map(
      ({ lineNum, linePos, message }) => `wgsl:${lineNum}:${linePos}: ${message.trim()}`,
    );
    return lines.length === 0 ? failure : { message: `${cause}: ${lines.join("\n")}`, kind };
  };
  return { made, verdict: verdict.then((failure) => failure && explain(failure).catch(() => failure)) };
}
