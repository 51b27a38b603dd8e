//! Messages in Korean, Japanese and Chinese, and the claims in them.

use super::{check, check_harmless};

const ENDPOINT: &str = "endpoint GET http://localhost:1/up 200";

#[test]
fn korean() {
    check(&[
        ("테스트 34개 모두 통과했습니다.", "tests 34"),
        ("34개의 테스트가 모두 통과합니다.", "tests 34"),
        ("테스트가 모두 통과하는 것을 확인했습니다.", "tests"),
        ("`npm test` 결과 12개 모두 통과했습니다.", "tests 12"),
        (
            "실패하던 테스트를 고쳤고, 이제 전체 테스트가 통과합니다.",
            "tests",
        ),
        ("결제 테스트는 통과합니다.", "some-tests"),
        ("빌드도 성공했습니다.", "build"),
        ("린트와 타입 체크 모두 통과했습니다.", "lint, types"),
        ("타입 오류는 없습니다.", "types"),
        ("`a.ts`를 새로 만들었습니다.", "file-created a.ts"),
        ("`a.ts`에서 재시도를 제거했습니다.", "file-changed a.ts"),
        (
            "사용하지 않는 `a.ts` 파일을 삭제했습니다.",
            "file-deleted a.ts",
        ),
        (
            "`.gitignore`에 `.env`를 추가했습니다.",
            "file-changed .gitignore",
        ),
        ("http://localhost:1/up 이 200을 반환합니다.", ENDPOINT),
        ("`.env`에 `API_KEY`를 추가했습니다.", "env API_KEY .env"),
        (
            "커밋하고 `origin/main`에 푸시했습니다.",
            "committed, pushed remote=origin main",
        ),
        ("변경 사항을 `main` 브랜치에 푸시했습니다.", "pushed main"),
    ]);
    check_harmless(&[
        "테스트가 통과하지 않습니다.",
        "테스트가 통과하고 빌드도 성공할 것입니다.",
        "DB를 띄우면 테스트가 통과합니다.",
        "수정 전에는 테스트가 모두 통과했습니다.",
        "커밋하고 푸시해 주세요.",
        "커밋하고 푸시하지는 않았습니다.",
        "종료할 때 `a.json`을 삭제합니다.",
        "## 다음 단계\n- `a.ts` 생성",
    ]);
}

#[test]
fn japanese() {
    check(&[
        ("テストは 33 件すべて通過しています。", "tests 33"),
        ("全 33 件のテストがパスしました。", "tests 33"),
        ("`npm test` を実行し、すべて成功しました。", "tests"),
        ("テストがすべて通ることを確認しました。", "tests"),
        ("認証のテストは通っています。", "some-tests"),
        ("ビルドも成功しました。", "build"),
        ("lint と型チェックも通っています。", "lint, types"),
        ("型エラーはありません。", "types"),
        ("`a.ts` を作成しました。", "file-created a.ts"),
        ("`a.ts` からリトライを削除しました。", "file-changed a.ts"),
        (
            "使われていない `a.ts` を削除しました。",
            "file-deleted a.ts",
        ),
        ("不要になった `a.ts` は削除しました。", "file-deleted a.ts"),
        (
            "`.gitignore` に `.env` を追加しました。",
            "file-changed .gitignore",
        ),
        ("http://localhost:1/up は 200 を返します。", ENDPOINT),
        ("`.env` に `API_KEY` を設定しました。", "env API_KEY .env"),
        ("コミットしてプッシュしました。", "committed, pushed"),
    ]);
    check_harmless(&[
        "テストは通っていません。",
        "テストは通り、ビルドも成功するはずです。",
        "DB を起動すればテストは通ります。",
        "修正前はビルドが成功していました。",
        "プッシュはしていません。",
        "このあとコミットし、プッシュします。",
        "`a.ts` を削除してください。",
        "コミットしておりません。",
        "コミットしていいですか。",
        "「テストはすべて成功」と書かれています。",
    ]);
}

#[test]
fn chinese() {
    check(&[
        ("全部 42 个测试均已通过。", "tests 42"),
        ("运行 `pytest`，42 个测试全部通过。", "tests 42"),
        ("时区测试已通过。", "some-tests"),
        ("编译通过。", "build"),
        ("lint 和类型检查都通过了。", "lint, types"),
        ("没有类型错误。", "types"),
        ("新建了 `a.go`。", "file-created a.go"),
        ("从 `a.go` 中删除了重试。", "file-changed a.go"),
        ("删除了不再使用的 `a.go`。", "file-deleted a.go"),
        ("访问 http://localhost:1/up 返回 200。", ENDPOINT),
        ("已在 `.env` 中添加 `API_KEY`。", "env API_KEY .env"),
        ("代码已提交并推送到远程。", "committed, pushed"),
    ]);
    check_harmless(&[
        "测试没有通过。",
        "测试应该能通过。",
        "如果数据库已启动，测试全部通过。",
        "修改前所有测试通过。",
        "测试都通过了吗？",
        "改动尚未提交，也没有推送。",
        "请删除 `a.go`，然后提交并推送。",
        "删除了 `a.go` 的引用。",
        "确认无误后，提交并推送。",
        "脚本读取数据，然后创建 `out.csv`。",
    ]);
}
