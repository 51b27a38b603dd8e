//! Random and endless messages.

use super::Patterns;

const PIECES: &str = "\
    All ¦tests ¦pass¦Created ¦deleted ¦renamed ¦ to ¦ and ¦a.rs¦:12¦.env¦KEY=¦`¦```¦\
    \"¦'¦’¦“¦「¦(¦)¦[¦]¦**¦__¦~~¦\n¦\n\n¦\r\n¦- ¦- [x] ¦# ¦> ¦|¦|-|-|\n¦\
    . ¦, ¦/¦...¦ ¦\t¦\0¦İ¦é¦✅¦\u{fe0f}¦\
    http://¦localhost:1¦ returns ¦200¦curl ¦GET ¦99999999999999999999¦3/3¦committed¦pushed¦not ¦\
    테스트¦통과¦를 삭제¦テスト¦成功¦を作成¦测试¦通过¦。";

#[test]
fn random_messages_never_panic() {
    let patterns = Patterns::builtin();
    let pieces: Vec<&str> = PIECES.split('¦').collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut claims = 0;
    for _ in 0..5000 {
        let length = random.usize(..40);
        let message: String = (0..length)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        for claim in patterns.extract(&message) {
            assert!(!claim.text.is_empty(), "{message:?}");
            claims += 1;
        }
    }
    assert!(claims > 0, "the messages never reached the rules");
}

#[test]
fn the_text_of_claims_is_bounded_in_an_endless_sentence() {
    let message: String = (0..500).map(|n| format!("created f{n}.rs, ")).collect();
    let claims = Patterns::builtin().extract(&message);
    assert_eq!(claims.len(), 500);
    assert!(claims.iter().all(|claim| claim.text.len() < 1000));
}
