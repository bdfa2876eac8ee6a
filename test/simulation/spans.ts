import { idGenerator } from '@assay/runtime/telemetry';
import { TraceFlags, trace } from '@opentelemetry/api';

let listener = () => {};

function startSpan(name, { attributes = {} }, context) {
  const parent = trace.getSpanContext(context);
  const ids = {
    traceId: parent?.traceId ?? idGenerator.generateTraceId(),
    spanId: idGenerator.generateSpanId(),
    traceFlags: TraceFlags.SAMPLED,
  };
  const span = {
    spanContext: () => ids,
    setAttribute: () => span,
    setAttributes: () => span,
    setStatus: () => span,
    end: () => listener({ name, ...ids, parentId: parent?.spanId, runId: attributes['assay.run.id'] }),
  };
  return span;
}

trace.setGlobalTracerProvider({ getTracer: () => ({ startSpan }) });

/** Sends each span to `onEnd` as it ends, until another listener takes its place. */
export function recordSpans(onEnd) {
  listener = onEnd;
}
