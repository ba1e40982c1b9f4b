//! `msino devices`.

use std::io::{self, Write};

use anyhow::Result;
use msino::{DeviceChoice, Processor};
use serde_json::json;

use super::Common;

pub fn run(common: &Common) -> Result<()> {
    let automatic = DeviceChoice::Auto.open()?.name;
    let processors: Vec<Processor> = Processor::gpus().into_iter().chain([Processor::cpu()]).collect();
    let default = processors.iter().position(|processor| processor.name == automatic);
    let devices = processors.iter().enumerate().map(|(index, processor)| {
        (
            &processor.name,
            if processor.is_gpu { "gpu" } else { "cpu" },
            processor.is_emulated,
            Some(index) == default,
        )
    });
    if common.json {
        let describe = |(name, kind, software, default)| json!({ "name": name, "kind": kind, "software": software, "default": default });
        return common.print(&Vec::from_iter(devices.map(describe)));
    }
    for (name, kind, software, default) in devices {
        let note = if default {
            "  (the default)"
        } else if software {
            "  (a software driver: slow, and only with --device gpu)"
        } else {
            ""
        };
        writeln!(io::stdout(), "{kind}  {name}{note}")?;
    }
    Ok(())
}
