//! Follows a makefile from the goals of a command through their prerequisites. Variables and
//! patterns are not expanded: `$(MODULE)` leads to a rule whose target is written the same way.

struct Rule<'t> {
    targets: Vec<&'t str>,
    prerequisites: Vec<&'t str>,
    /// With the commands of its recipe.
    text: String,
}

/// The text of each rule that is reached. `words` are those of the command.
pub fn reached_from(makefile: &str, words: &[String]) -> Vec<String> {
    let makefile = makefile.replace("\\\n", " ");
    let mut rules = rules_in(&makefile);
    let is_target = |word: &&str| rules.iter().any(|rule| rule.targets.contains(word));
    let mut wanted: Vec<&str> = words.iter().map(String::as_str).filter(is_target).collect();
    if wanted.is_empty() {
        let mut targets = rules.iter().flat_map(|rule| &rule.targets);
        wanted.extend(targets.find(|target| !target.starts_with('.')));
    }

    let mut reached = Vec::new();
    while let Some(target) = wanted.pop() {
        for rule in rules.extract_if(.., |rule| rule.targets.contains(&target)) {
            wanted.extend(rule.prerequisites);
            reached.push(rule.text);
        }
    }
    reached
}

fn rules_in(makefile: &str) -> Vec<Rule<'_>> {
    let mut rules: Vec<Rule> = Vec::new();
    for line in makefile.lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with('\t') {
            let command = line.trim_start_matches(['\t', ' ', '@', '-']);
            let only_talks = command.starts_with('#') || command.starts_with("echo ");
            if let Some(rule) = rules.last_mut().filter(|_| !only_talks) {
                rule.text += line;
            }
        } else if let Some((targets, prerequisites)) = line.split_once(':')
            && !targets.contains('=')
            && !prerequisites.starts_with('=')
        {
            rules.push(Rule {
                targets: targets.split_whitespace().collect(),
                prerequisites: prerequisites.split_whitespace().collect(),
                text: line.to_owned(),
            });
        }
    }
    rules
}
