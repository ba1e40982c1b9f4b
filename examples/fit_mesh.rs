//! Fits values at a mesh's vertices, and predicts between them.

use msino::{Derivatives, On, Reading, Samples, Settings, Table};

fn main() -> anyhow::Result<()> {
    let reading = Reading { on: Some(On::parse("assets/bumpy.obj")?), ..Reading::default() };
    let (samples, _) = Samples::from_table(&msino::read_table("assets/bumpy.csv")?, &reading)?;
    let settings = Settings { max_steps: Some(500), ..Settings::default() };
    let field = msino::fit(&samples, &settings)?.field;

    // A position stands for the closest point of the surface.
    let places = Table::from_columns([("x", vec![0.6]), ("y", vec![0.0]), ("z", vec![0.8])])?;
    Ok(field.predict_table(&places, Derivatives::GRADIENT)?.write_csv(std::io::stdout())?)
}
