machine: tally
description: Counts finished jobs, and asks for a report on every full batch.

params:
  batch: {default: 500, min: 1, description: Jobs between two reports.}

context:
  jobs: 0
  reports: 0

events:
  finished:
  reported:

states:
  counting:
    on:
      finished:
        - if: (jobs + 1) % batch == 0
          do: [jobs += 1, 'emit("report", jobs=jobs)']
        - do: jobs += 1
      reported: {do: reports += 1}
