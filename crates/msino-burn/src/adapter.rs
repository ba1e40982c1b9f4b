//! Finding a GPU without the panic that burn raises when there is none.

use std::sync::OnceLock;

use burn::tensor::{Device, DeviceKind};

/// A graphics adapter that opened.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// The burn device on it.
    pub device: Device,
    /// Its name and graphics API.
    pub name: String,
    /// False for a software driver, which is far slower than the CPU backend.
    pub is_hardware: bool,
}

impl Adapter {
    /// Every adapter that opens: discrete cards first, software drivers last.
    ///
    /// Call it before making tensors on any wgpu device; one that is already open is not listed.
    pub fn all() -> Vec<Self> {
        static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
        let open_all = || {
            let kinds = [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu, DeviceKind::VirtualGpu];
            let hardware =
                kinds.into_iter().flat_map(|kind| (0..).map_while(move |index| Self::open(kind(index))));
            hardware.chain(Self::open(DeviceKind::Cpu)).collect()
        };
        ADAPTERS.get_or_init(open_all).clone()
    }

    fn open(kind: DeviceKind) -> Option<Self> {
        let is_hardware = kind != DeviceKind::Cpu;
        let (device, setup) = Device::wgpu_options().device_kind(kind).init_with_setup().ok()?;
        let info = setup.adapter.get_info();
        // This release of lavapipe dies of a segmentation fault on CubeCL's SPIR-V.
        let crashes = !is_hardware && info.driver_info.starts_with("Mesa 22.");
        (!crashes).then(|| Self { device, name: format!("{} on {}", info.name, setup.backend), is_hardware })
    }
}
