name: git-receipt
description: Judges a commit by its signed test receipts, and runs only what they do not prove.

inputs:
  task:
    description: >-
      `judge` gives the verdicts as outputs, and runs nothing. `test` replays a sample, runs what is not proven,
      and fails unless all is PROVEN. `record` signs and pushes what `test` made, and posts the statuses.
      `install` only puts git-receipt on PATH.
    default: judge
  sample:
    description: For `test`, the percentage of the proven checks to replay.
    default: "10"
  jobs:
    description: For `test`, how many checks to run at a time.
    default: "1"
  every-commit:
    description: For `test` and `record`, whether every commit since the base needs receipts, and not only the tip.
    default: "false"
  bases:
    description: >-
      Patterns, such as `release/*`, of the base branches whose own policy judges. For any other, that of the
      default branch does. Give `test` and `record` the same.
    default: ""
  repository:
    description: The address of a separate repository that holds the receipts.
    default: ""
  key:
    description: For `record`, the secret key that signs.
    default: ""
  token:
    description: For `record`, a token that may post statuses.
    default: ""
  forge:
    description: For `record`, `github` or `gitea`.
    default: github
  release:
    description: The address of the folder with a release's archives. By default, the release that `uses` names.
    default: ""
  checksum:
    description: The SHA-256 of the archive, or several. By default, the one that is published beside it.
    default: ""
  source:
    description: A git address to build from, where there is no released binary.
    default: ""
  rev:
    description: The commit of `source` to build.
    default: ""

outputs:
  verdict:
    description: From `judge`, the verdict on all required checks together. PROVEN, PARTIAL, UNPROVEN or UNAVAILABLE.
    value: ${{ steps.task.outputs.verdict }}
  checks:
    description: From `judge`, a JSON object with the verdict of each check.
    value: ${{ steps.task.outputs.checks }}

runs:
  using: composite
  steps:
    - name: Install git-receipt
      shell: sh
      env:
        RECEIPT_RELEASE: ${{ inputs.release }}
        RECEIPT_CHECKSUM: ${{ inputs.checksum }}
        RECEIPT_SOURCE: ${{ inputs.source }}
        RECEIPT_REV: ${{ inputs.rev }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        if [ -z "$RECEIPT_RELEASE" ] && [ -n "$ACTION_REPOSITORY" ] && [ -f "$GITHUB_ACTION_PATH/Cargo.toml" ]; then
          RECEIPT_RELEASE=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
        fi
        "$GITHUB_ACTION_PATH/ci/install"
    - id: task
      if: inputs.task != 'install'
      shell: sh
      env:
        TASK: ${{ inputs.task }}
        # Nobody has run the merge commit that the forge makes up for a pull request, so its tip is judged.
        RECEIPT_COMMIT_ID: ${{ github.event.workflow_run.head_sha || github.event.pull_request.head.sha || github.sha }}
        EVENT_BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        RECEIPT_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository && github.event.pull_request.head.repo.clone_url || '' }}
        RECEIPT_HAS_LANDED: ${{ (github.event.workflow_run.event || github.event_name) == 'push' }}
        RECEIPT_BASES: ${{ inputs.bases }}
        RECEIPT_SAMPLE: ${{ inputs.sample }}
        RECEIPT_JOBS: ${{ inputs.jobs }}
        RECEIPT_EVERY_COMMIT: ${{ inputs.every-commit }}
        RECEIPT_REPOSITORY: ${{ inputs.repository }}
        RECEIPT_FORGE: ${{ inputs.forge }}
        RECEIPT_FORGE_URL: ${{ github.server_url }}
        RECEIPT_LINK: ${{ github.event.workflow_run.html_url || format('{0}/{1}/actions', github.server_url, github.repository) }}
        SECRET_KEY: ${{ inputs.key }}
        GIT_RECEIPT_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/ci/action"'
