//! Preparing a built-in's PTX for one card. The driver compiles all that it is given, which for a
//! whole file of built-ins takes seconds, so one kernel is cut out.
//!
//! This reads only what `tools/ptx` writes, where each declaration starts and ends in column one.

/// The oldest driver that loads `ptx`, as `cuDriverGetVersion` counts. PTX 7.0 came with CUDA 11.0.
pub fn oldest_driver(ptx: &str) -> Option<i32> {
    let (major, minor) = directive(ptx, ".version ")?.split_once('.')?;
    Some((major.parse::<i32>().ok()? + 4) * 1000 + minor.parse::<i32>().ok()? * 10)
}

/// The least compute capability that runs `ptx`.
pub fn oldest_card(ptx: &str) -> Option<(u32, u32)> {
    let arch: u32 = directive(ptx, ".target sm_")?.parse().ok()?;
    Some((arch / 10, arch % 10))
}

/// The rest of the first line that starts so.
fn directive<'a>(ptx: &'a str, start: &str) -> Option<&'a str> {
    ptx.lines().find_map(|line| line.strip_prefix(start))
}

/// A file's launch bounds suit the smallest multiprocessor, and note where a kernel wants more
/// blocks. This gives the one kernel of `ptx` as many of those as `resident_threads` allow.
pub fn with_fitted_bounds(ptx: String, resident_threads: u32) -> String {
    let fitted = || {
        let bound = directive(&ptx, ".minnctapersm ")?;
        let (least, most) = bound.split_once(" // or up to ")?;
        let threads: u32 = directive(&ptx, ".maxntid ")?
            .split_once(',')?
            .0
            .parse()
            .ok()?;
        let blocks = (resident_threads / threads).clamp(least.parse().ok()?, most.parse().ok()?);
        Some(ptx.replacen(bound, &blocks.to_string(), 1))
    };
    fitted().unwrap_or(ptx)
}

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
    use super::*;

    const PRICING: &str = include_str!("../../../kernels/black_scholes.ptx");

    #[test]
    fn a_kernel_asks_for_the_blocks_that_it_wants_and_the_card_holds() {
        for (entry, blocks) in [
            ("black_scholes_flat_f32", ["4", "4", "6", "8"]),
            ("black_scholes_f32", ["4", "4", "6", "6"]),
            ("black_scholes_flat_f64", ["3", "3", "3", "3"]),
        ] {
            for (threads, blocks) in [0, 1024, 1536, 2048].into_iter().zip(blocks) {
                let fitted = with_fitted_bounds(with_one_entry(PRICING, entry), threads);
                assert_eq!(directive(&fitted, ".minnctapersm "), Some(blocks));
            }
        }
    }

    #[test]
    fn an_entry_keeps_its_tables_and_the_functions_that_it_calls() {
        let one = with_one_entry(PRICING, "black_scholes_f32");
        assert_eq!(one.matches(".entry ").count(), 1);
        assert!(one.contains(".entry black_scholes_f32(") && one.contains(".version"));
        assert!(one.contains("MILLS_P_F64[") && one.contains(".func _Z10price_rowsIf"));
        assert!(!one.contains("price_rowsId"));
        assert_eq!(one.matches('{').count(), one.matches('}').count());
    }
}
