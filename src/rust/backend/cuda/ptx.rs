//! Cutting one kernel out of a PTX file. The driver compiles all that it is given, which for a whole
//! file of built-ins takes seconds.
//!
//! This reads only what `tools/ptx` writes, where each declaration starts and ends in column one.

/// `ptx` without the other kernels, and without the functions that only they call.
pub fn with_one_entry(ptx: &str, entry: &str) -> String {
    let items = items(ptx);
    let mut wanted = vec![entry];
    let mut searched = 0;
    while let Some(&caller) = wanted.get(searched) {
        for (_, body) in items.iter().filter(|(name, _)| *name == Some(caller)) {
            for name in items.iter().filter_map(|(name, _)| *name) {
                if !wanted.contains(&name) && body.contains(&format!("\t{name}, ")) {
                    wanted.push(name);
                }
            }
        }
        searched += 1;
    }
    let kept = items
        .iter()
        .filter(|(name, _)| name.is_none_or(|name| wanted.contains(&name)));
    kept.map(|(_, text)| *text).collect()
}

/// Each kernel, function and prototype with its name, and each line between them with none.
fn items(ptx: &str) -> Vec<(Option<&str>, &str)> {
    let mut items = Vec::new();
    let (mut start, mut end, mut name) = (0, 0, None);
    for line in ptx.split_inclusive('\n') {
        end += line.len();
        if line.starts_with(".visible .entry ") || line.starts_with(".func ") {
            name = line.trim_end().trim_end_matches('(').rsplit(' ').next();
        }
        if name.is_none() || matches!(line, "}\n" | ";\n") {
            items.push((name.take(), &ptx[start..end]));
            start = end;
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::with_one_entry;

    #[test]
    fn an_entry_keeps_its_tables_and_the_functions_that_it_calls() {
        let ptx = include_str!("../../../kernels/black_scholes.ptx");
        let one = with_one_entry(ptx, "black_scholes_f32");
        assert_eq!(one.matches(".entry ").count(), 1);
        assert!(one.contains(".entry black_scholes_f32(") && one.contains(".version"));
        assert!(one.contains("MILLS_P_F64[") && one.contains(".func _Z10price_rowsIf"));
        assert!(!one.contains("price_rowsId"));
        assert_eq!(one.matches('{').count(), one.matches('}').count());
    }
}
