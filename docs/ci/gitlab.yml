# Include this from .gitlab-ci.yml. RECEIPT_IMAGE names an image with git, git-receipt and the
# project's toolchain.
#
# The jobs are in the stage .post, which every project has. GitLab makes no pipeline for such jobs
# alone, so they never start a merge request pipeline that lacks the project's own jobs. If the
# project has no job of its own, write this in .gitlab-ci.yml: `.receipts: { stage: test }`.

variables:
  RECEIPT_IMAGE: ""
  # The path of this project, such as acme/app. Without it, a branch pipeline in a fork goes by the fork's policy.
  RECEIPT_PROJECT: ""
  # The address of a separate repository for receipts, if there is one.
  RECEIPT_REPOSITORY: ""

.receipts:
  image: $RECEIPT_IMAGE
  stage: .post
  needs: []
  variables:
    GIT_DEPTH: "0"

# Judges a merge request or a branch by its receipts. It runs none of the project's code and holds no key.
receipts-check:
  extends: .receipts
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
  script:
    # In a merged-results pipeline, CI_COMMIT_SHA is a merge that nobody has run.
    - revision=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    - branch=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
    - base=origin/$branch
    # A fork's pipeline runs in the fork, whose branches hold the fork's own policy.
    - project=${CI_MERGE_REQUEST_PROJECT_URL:-${RECEIPT_PROJECT:+$CI_SERVER_URL/$RECEIPT_PROJECT}}
    - if [ "${project:-$CI_PROJECT_URL}" != "$CI_PROJECT_URL" ]; then git remote set-url origin "$project"; fi
    - git fetch origin "+refs/heads/$branch:refs/remotes/$base"
    - git receipt fetch origin
    - git receipt fetch "${CI_MERGE_REQUEST_SOURCE_PROJECT_URL:-$CI_PROJECT_URL}" || echo "The receipts of the fork could not be fetched."
    # A mirror copies no receipts. RECEIPT_REPOSITORY names the repository that has them.
    - if [ -n "$RECEIPT_REPOSITORY" ]; then git receipt fetch "$RECEIPT_REPOSITORY"; fi
    # To ask for receipts on every commit, write "$base..$revision" for "$revision".
    - git receipt export "$revision" --policy "$base" --format junit -o receipts.xml
    - git receipt check "$revision" --policy "$base"
  artifacts:
    when: always
    reports:
      junit: receipts.xml

# The next two jobs run the project's code, with no secret.
.receipts-run:
  extends: .receipts
  before_script:
    - revision=${RECEIPT_REVISION:-$CI_COMMIT_SHA}
    - git fetch origin "$revision"
    - git -c receipt.repository="$RECEIPT_REPOSITORY" receipt fetch origin
  after_script:
    - git receipt export "${RECEIPT_REVISION:-$CI_COMMIT_SHA}" --policy "$CI_COMMIT_SHA" -o receipts-out
  artifacts:
    when: always
    paths: [receipts-out]

# Acts as a second host: start a pipeline on the default branch, with RECEIPT_REVISION set to a commit id.
# Where pipeline variables are switched off, .gitlab-ci.yml can set it from an input:
#
#   spec: { inputs: { revision: { default: "" } } }
#   ---
#   variables: { RECEIPT_REVISION: "$[[ inputs.revision ]]" }
receipts-replay:
  extends: .receipts-run
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $RECEIPT_REVISION
  script:
    - git receipt verify "$revision" --local --policy "$CI_COMMIT_SHA"

# Records the default branch after a merge, whose tree nobody may have tested yet.
receipts-record:
  extends: .receipts-run
  rules:
    - if: $RECEIPT_REVISION
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - git receipt run --clean --rev "$revision" --policy "$CI_COMMIT_SHA" --trigger webhook

# Holds the key, and runs none of the project's code: not its before_script, nor what its cache holds.
receipts-sign:
  extends: .receipts
  inherit:
    default: false
    variables: [RECEIPT_IMAGE, RECEIPT_REPOSITORY, RECEIPT_REVISION]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  needs:
    - { job: receipts-replay, optional: true }
    - { job: receipts-record, optional: true }
  environment:
    name: receipts
    action: access
  variables:
    GIT_STRATEGY: none
  script:
    # The other job's artifacts are unpacked over the project folder, so the clone goes elsewhere.
    - cd "$(mktemp -d)"
    - git clone --quiet --no-checkout "$RECEIPT_PUSH_URL" .
    - git config receipt.repository "$RECEIPT_REPOSITORY"
    - revision=${RECEIPT_REVISION:-$CI_COMMIT_SHA}
    - git fetch origin "$revision"
    - git receipt fetch origin
    - git receipt import "$CI_PROJECT_DIR/receipts-out" --sign --rev "$revision" --policy "$CI_COMMIT_SHA"
    - git receipt push origin
