# Include this from .gitlab-ci.yml. RECEIPT_IMAGE names an image with git, git-receipt and the
# project's toolchain.

.receipts:
  image: $RECEIPT_IMAGE
  variables:
    GIT_DEPTH: "0"

# Judges a merge request by its receipts. It runs none of the project's code and holds no key.
receipts-check:
  extends: .receipts
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # In a merged-results pipeline, CI_COMMIT_SHA is a merge that nobody has run.
    - revision=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    - base=origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/$base"
    - git receipt fetch origin
    - git receipt fetch "$CI_MERGE_REQUEST_SOURCE_PROJECT_URL" || echo "The receipts of the fork could not be fetched."
    - git receipt export "$base..$revision" --policy "$base" --format junit -o receipts.xml
    - git receipt check "$base..$revision" --policy "$base"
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
    - git receipt fetch origin
  after_script:
    - git receipt export "${RECEIPT_REVISION:-$CI_COMMIT_SHA}" --policy "$CI_COMMIT_SHA" -o receipts-out
  artifacts:
    when: always
    paths: [receipts-out]

# Acts as a second host: start a pipeline on the default branch, with RECEIPT_REVISION set to a commit id.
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
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $RECEIPT_REVISION == null
  script:
    - git receipt run --clean --rev "$revision" --policy "$CI_COMMIT_SHA" --trigger webhook

# Holds the key, and runs none of the project's code.
receipts-sign:
  extends: .receipts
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
    - revision=${RECEIPT_REVISION:-$CI_COMMIT_SHA}
    - git fetch origin "$revision"
    - git receipt fetch origin
    - git receipt import "$CI_PROJECT_DIR/receipts-out" --sign --rev "$revision" --policy "$CI_COMMIT_SHA"
    - git receipt push origin
