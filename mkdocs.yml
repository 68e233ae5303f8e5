site_name: Casework
strict: true
theme:
  name: readthedocs
  highlightjs: false  # It would load a script from another site.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Overview: index.md
  - Getting started:
      - Tutorial: tutorial.md
      - The console: console.md
  - How-to:
      - Set rules and budgets: controls.md
      - Let work arrive: triggers.md
      - Read documents: documents.md
      - Give a mission its knowledge: knowledge.md
      - Reach people where they are: notifications.md
      - Move money safely: money.md
      - Prove a change: quality.md
      - Manage people: people.md
      - Test an agent: testing.md
      - Write a workflow: workflows.md
      - Use the workflow assistant: assistant.md
      - Set up a chat agent: chat.md
      - Connect a Supervaizer controller: controllers.md
      - Report from any language: reporting.md
      - Use other Python frameworks: frameworks.md
      - Find, watch and debug: operating.md
      - Erase a person: privacy.md
      - From staging to production: promotion.md
      - Run in production: production.md
  - Concepts:
      - Missions, jobs, cases and steps: modelling.md
      - Passes: passes.md
      - The Restate server: restate.md
      - Architecture: architecture.md
  - Reference:
      - Agents in Python: agents.md
      - Models and tools: models.md
      - Screens and data: screens.md
      - The workflow language: workflow-language.md
      - The catalog and plugins: tools.md
      - Commands and settings: commands.md
      - The Python client: client.md
      - HTTP API: http-api.md
      - Limits: limits.md
      - Benchmarks: benchmarks.md
