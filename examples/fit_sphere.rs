//! Fits a table of values and gradients on the sphere, saves the model, and predicts from it.

use msino::{Derivatives, Field, Reading, Samples, Settings, Table};

fn main() -> anyhow::Result<()> {
    let table = msino::read_table("assets/waves.csv")?;
    let (samples, _) = Samples::from_table(&table, &Reading::default())?;
    let settings = Settings { max_steps: Some(500), ..Settings::default() };
    let fit = msino::fit(&samples, &settings)?;
    println!("{:?}", fit.summary.validation);

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("waves.safetensors");
    fit.field.save(&path)?;
    let places = Table::from_columns([("lat", vec![0.0, 47.4]), ("lon", vec![22.5, 8.5])])?;
    let answers = Field::load(&path)?.predict_table(&places, Derivatives::LAPLACIAN)?;
    Ok(answers.write_csv(std::io::stdout())?)
}
