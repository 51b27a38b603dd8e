//! Rust keeps unit tests inside source files. This takes such a file apart, and puts the code of one
//! version together with the tests of another.

use crate::ecosystem::folders;
use proc_macro2::TokenStream;
use std::ops::Range;
use std::str::FromStr;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Item, ItemMod, Lit, Meta, Token};

/// The parser goes down by recursion, so deeper brackets could overflow the stack.
const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub struct RustSource {
    text: String,
    tests: Vec<TestItem>,
    /// For the file itself and each module in it that is not for tests: its path, and where it ends.
    module_ends: Vec<(Vec<String>, usize)>,
    /// The names of the test functions.
    pub test_names: Vec<String>,
    /// Whether it defines anything that is not for tests. An import does not count.
    pub has_code: bool,
    /// The modules for tests that have a file of their own.
    test_modules: Vec<ModuleFile>,
}

/// A module, a function or an import that exists only for tests.
struct TestItem {
    module: Vec<String>,
    bytes: Range<usize>,
}

enum ModuleFile {
    /// From the declaring file's module down, as in `parser/checks`.
    Named(String),
    /// From the declaring file's folder.
    AtPath(String),
}

impl RustSource {
    /// The error says why it cannot be read.
    pub fn parse(text: &str) -> Result<Self, String> {
        if depth_of(text) > MAX_DEPTH {
            return Err(format!(
                "its brackets are nested more than {MAX_DEPTH} deep"
            ));
        }
        // Unlike `parse_file`, this leaves nothing out of the text, so positions hold.
        let file: syn::File = syn::parse_str(text)
            .map_err(|cause| format!("line {}: {cause}", cause.span().start().line))?;
        let mut source = Self::without_tests(text);
        if file.attrs.iter().any(is_for_tests) {
            source.note_test_names(&file.items);
            source.tests.push(TestItem {
                module: Vec::new(),
                bytes: 0..text.len(),
            });
        } else {
            source.read_items(&file.items, &[]);
        }
        source.module_ends.push((Vec::new(), text.len()));
        Ok(source)
    }

    pub fn without_tests(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..Self::default()
        }
    }

    fn read_items(&mut self, items: &[Item], module: &[String]) {
        for item in items {
            if attributes(item).iter().any(is_for_tests) {
                self.tests.push(TestItem {
                    module: module.to_vec(),
                    bytes: item.span().byte_range(),
                });
                self.note_test_names(std::slice::from_ref(item));
                if let Item::Mod(declared @ ItemMod { content: None, .. }) = item {
                    self.test_modules.push(ModuleFile::of(declared, module));
                }
            } else if let Item::Mod(ItemMod {
                ident,
                content: Some((braces, inner)),
                ..
            }) = item
            {
                let module = [module, &[ident.to_string()]].concat();
                self.read_items(inner, &module);
                self.module_ends
                    .push((module, braces.span.close().byte_range().start));
            } else if !matches!(item, Item::Use(_)) {
                self.has_code = true;
            }
        }
    }

    fn note_test_names(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Fn(function) if function.attrs.iter().any(marks_test) => {
                    self.test_names.push(function.sig.ident.to_string());
                }
                Item::Mod(ItemMod {
                    content: Some((_, inner)),
                    ..
                }) => self.note_test_names(inner),
                _ => {}
            }
        }
    }

    /// The file without its tests.
    pub fn code(&self) -> String {
        self.with_tests_of(&Self::default())
    }

    /// Layout and comments do not count. The spaces inside a string do.
    pub fn has_same_code(&self, other: &Self) -> bool {
        let tokens = |source: &Self| {
            let code = source.code();
            TokenStream::from_str(&code).map_or(code, |tokens| tokens.to_string())
        };
        tokens(self) == tokens(other)
    }

    pub fn test_text(&self) -> String {
        let items: Vec<&str> = self
            .tests
            .iter()
            .map(|it| &self.text[it.bytes.clone()])
            .collect();
        items.join("\n")
    }

    /// This file's code, with the tests of `other` in place of its own. Those of a module that this
    /// file lacks are left out.
    pub fn with_tests_of(&self, other: &Self) -> String {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (module, end) in &self.module_ends {
            let theirs = other.tests.iter().filter(|it| it.module == *module);
            let added: Vec<&str> = theirs.map(|it| &other.text[it.bytes.clone()]).collect();
            // Where they can, the tests take the place of the last ones, so that their order among the
            // macros and the layout that a formatter checks stay as they were.
            let mut own: Vec<&TestItem> = self
                .tests
                .iter()
                .filter(|it| it.module == *module)
                .collect();
            match own.pop() {
                Some(last) if added.len() == own.len() + 1 => {
                    let places = own.drain(..).chain([last]).map(|it| it.bytes.clone());
                    edits.extend(places.zip(added.into_iter().map(str::to_owned)));
                }
                Some(last) => edits.push((last.bytes.clone(), added.join("\n\n"))),
                None if added.is_empty() => {}
                None => edits.push((*end..*end, format!("\n{}\n", added.join("\n\n")))),
            }
            edits.extend(own.into_iter().map(|it| (it.bytes.clone(), String::new())));
        }

        let mut text = self.text.clone();
        edits.sort_by_key(|(bytes, _)| bytes.start);
        for (bytes, replacement) in edits.into_iter().rev() {
            text.replace_range(bytes, &replacement);
        }
        text
    }

    /// The paths that its test modules can have, given its own `path`. A folder's ends in a slash.
    pub fn test_module_paths(&self, path: &str) -> Vec<String> {
        let folder = folders::parent(path);
        let mut paths = Vec::new();
        for module in &self.test_modules {
            match module {
                ModuleFile::AtPath(file) => paths.extend(folders::resolve(folder, file)),
                ModuleFile::Named(name) => {
                    let is_top_of_folder =
                        folders::has_name(path, &["lib.rs", "main.rs", "mod.rs"]);
                    let parent = if is_top_of_folder {
                        folder
                    } else {
                        path.trim_end_matches(".rs")
                    };
                    let start = folders::join(parent, name);
                    paths.extend([format!("{start}.rs"), format!("{start}/")]);
                }
            }
        }
        paths
    }
}

impl ModuleFile {
    fn of(declared: &ItemMod, module: &[String]) -> Self {
        let given = declared
            .attrs
            .iter()
            .find_map(|attribute| match &attribute.meta {
                Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
                    Expr::Lit(syn::ExprLit {
                        lit: Lit::Str(path),
                        ..
                    }) => Some(path.value()),
                    _ => None,
                },
                _ => None,
            });
        match given {
            Some(path) => Self::AtPath(path),
            None => Self::Named([module, &[declared.ident.to_string()]].concat().join("/")),
        }
    }
}

fn depth_of(text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(it) => &it.attrs,
        Item::Enum(it) => &it.attrs,
        Item::ExternCrate(it) => &it.attrs,
        Item::Fn(it) => &it.attrs,
        Item::Impl(it) => &it.attrs,
        Item::Macro(it) => &it.attrs,
        Item::Mod(it) => &it.attrs,
        Item::Static(it) => &it.attrs,
        Item::Struct(it) => &it.attrs,
        Item::Trait(it) => &it.attrs,
        Item::Type(it) => &it.attrs,
        Item::Use(it) => &it.attrs,
        _ => &[],
    }
}

fn is_for_tests(attribute: &Attribute) -> bool {
    marks_test(attribute) || (attribute.path().is_ident("cfg") && needs_test(&attribute.meta))
}

/// `#[test]`, `#[tokio::test]` and their like.
fn marks_test(attribute: &Attribute) -> bool {
    let last = attribute.path().segments.last();
    last.is_some_and(|it| {
        ["test", "rstest", "test_case"]
            .iter()
            .any(|name| it.ident == name)
    })
}

/// Whether a condition such as `all(test, unix)` holds only in a build of the tests.
fn needs_test(condition: &Meta) -> bool {
    match condition {
        Meta::Path(path) => path.is_ident("test"),
        Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .is_ok_and(|parts| parts.iter().any(needs_test)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::RustSource;

    fn mixed(code: &str, tests: &str) -> String {
        let parse = |text| RustSource::parse(text).unwrap();
        parse(code).with_tests_of(&parse(tests))
    }

    #[test]
    fn only_what_exists_for_tests_is_exchanged() {
        let old = "const É: &str = \"#[cfg(test)] mod x { }\";\n#[cfg(not(test))]\nfn a() {}\n/// Old.\n#[cfg(all(test, unix))]\nmod t { /* } */ }\nfn after() {}\n";
        let new = "fn b() {}\n#[cfg(test)]\nmod t { #[test] fn new() { '}'; } }\n";
        assert_eq!(
            mixed(old, new),
            "const É: &str = \"#[cfg(test)] mod x { }\";\n#[cfg(not(test))]\nfn a() {}\n#[cfg(test)]\nmod t { #[test] fn new() { '}'; } }\nfn after() {}\n"
        );
    }

    #[test]
    fn tests_go_into_the_module_that_they_came_from() {
        let new = "mod a { #[tokio::test] async fn t() {} }\nmod gone { #[test] fn u() {} }";
        assert_eq!(
            mixed("mod a { fn f() {} }", new),
            "mod a { fn f() {} \n#[tokio::test] async fn t() {}\n}"
        );
        assert_eq!(
            mixed("\u{feff}fn f() {}\r\n#[test]\r\nfn t() {}\r\n", ""),
            "\u{feff}fn f() {}\r\n\r\n"
        );
    }

    #[test]
    fn a_test_module_can_have_its_own_file() {
        let source = RustSource::parse(
            "#[cfg(test)] mod checks;\n#[cfg(test)] #[path = \"../b.rs\"] mod b;\nmod c;",
        )
        .unwrap();
        assert_eq!(
            source.test_module_paths("src/a.rs"),
            ["src/a/checks.rs", "src/a/checks/", "b.rs"]
        );
    }

    #[test]
    fn a_broken_or_very_deep_file_is_refused() {
        assert!(RustSource::parse("fn a(").is_err());
        assert!(
            RustSource::parse(&format!(
                "const A: u8 = {}1{};",
                "(".repeat(9999),
                ")".repeat(9999)
            ))
            .is_err()
        );
    }
}
