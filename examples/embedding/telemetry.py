"""Trace and measure a run. Put your own exporters in place of the in-memory ones."""

from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import stepwell
from stepwell.integrations.otel import Telemetry

spans, reader, tracers = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
tracers.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(tracers)
metrics.set_meter_provider(MeterProvider([reader]))

clock = stepwell.ManualClock()
run = stepwell.load("escalation").start(clock)
with Telemetry(run):
    clock.advance("90s")
    run.send("assess", confidence=50)

for span in spans.get_finished_spans():
    print(span.name, [event.name for event in span.events])
for metric in reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics:
    if metric.name == "stepwell.state.duration":
        for point in metric.data.data_points:
            print(point.sum, metric.unit, "in", point.attributes["stepwell.state"])
