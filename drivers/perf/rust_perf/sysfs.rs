// SPDX-License-Identifier: GPL-2.0

//! A PMU's files in `/sys/bus/event_source/devices`.
//!
//! C header: [`include/linux/sysfs.h`](srctree/include/linux/sysfs.h)

use crate::{
    bindings,
    format::Field, //
};
use core::ptr;
use kernel::{
    fmt,
    prelude::*,
    str::CString, //
};

#[derive(Clone, Copy, PartialEq)]
enum Folder {
    Top,
    Caps,
    Events,
    Format,
}

const FOLDERS: [(Folder, Option<&CStr>); 4] = [
    (Folder::Top, None),
    (Folder::Caps, Some(c"caps")),
    (Folder::Events, Some(c"events")),
    (Folder::Format, Some(c"format")),
];

pub(crate) type Show = unsafe extern "C" fn(
    *mut bindings::device,
    *mut bindings::device_attribute,
    *mut c_char,
) -> isize;

struct File {
    folder: Folder,
    name: CString,
    text: CString,
    show: Show,
}

/// The files that describe a PMU to perf. Registration adds `format/` and `cpumask`.
///
/// # Examples
///
/// ```
/// use kernel::prelude::*;
/// use rust_perf::prelude::*;
///
/// const EVENT: Field = Field::new("event", Word::Config, 0..=7);
///
/// fn describe(files: &mut Files) -> Result {
///     files.file("identifier", "SOC1")?;
///     files.events(EVENT, [("reads", 1u8), ("writes", 2)])?;
///     // Each read moves 64 bytes.
///     files.byte_event("read_bytes", &[(EVENT, 1)], 64)
/// }
/// ```
#[derive(Default)]
pub struct Files(KVec<File>);

impl Files {
    /// Adds a file at the top, such as `alias` or `identifier`.
    pub fn file(&mut self, name: &str, text: impl fmt::Display) -> Result {
        self.text(Folder::Top, fmt!("{}", name), fmt!("{}", text))
    }

    /// Adds a file to `caps/`.
    pub fn capability(&mut self, name: &str, value: impl fmt::Display) -> Result {
        self.text(Folder::Caps, fmt!("{}", name), fmt!("{}", value))
    }

    /// Names the event whose fields have the values in `terms`.
    pub fn event(&mut self, name: &str, terms: &[(Field, u64)]) -> Result {
        self.text(Folder::Events, fmt!("{}", name), fmt!("{}", Terms(terms)))
    }

    /// Names each event of a table, whose code is the value of `field`.
    pub fn events<'a>(
        &mut self,
        field: Field,
        table: impl IntoIterator<Item = (&'a str, impl Into<u64>)>,
    ) -> Result {
        (table.into_iter()).try_for_each(|(name, code)| self.event(name, &[(field, code.into())]))
    }

    /// Names an event that counts transfers of `bytes` each, and has perf show it in MiB.
    pub fn byte_event(&mut self, name: &str, terms: &[(Field, u64)], bytes: u32) -> Result {
        self.event(name, terms)?;
        self.text(Folder::Events, fmt!("{}.unit", name), fmt!("MiB"))?;
        let scale = Mebibytes(bytes);
        self.text(Folder::Events, fmt!("{}.scale", name), fmt!("{}", scale))
    }

    pub(crate) fn format(&mut self, field: &Field) -> Result {
        if field.name.is_empty() {
            return Ok(());
        }
        self.text(Folder::Format, fmt!("{}", field.name), fmt!("{}", field))
    }

    /// Adds a file at the top whose text comes from `show`.
    pub(crate) fn live(&mut self, name: &str, show: Show) -> Result {
        self.add(Folder::Top, fmt!("{}", name), fmt!(""), show)
    }

    fn text(&mut self, to: Folder, name: fmt::Arguments<'_>, text: fmt::Arguments<'_>) -> Result {
        self.add(to, name, text, bindings::device_show_string)
    }

    fn add(
        &mut self,
        folder: Folder,
        name: fmt::Arguments<'_>,
        text: fmt::Arguments<'_>,
        show: Show,
    ) -> Result {
        let file = File {
            folder,
            name: CString::try_from_fmt(name)?,
            text: CString::try_from_fmt(text)?,
            show,
        };
        Ok(self.0.push(file, GFP_KERNEL)?)
    }
}

struct Terms<'a>(&'a [(Field, u64)]);

impl fmt::Display for Terms<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (field, value)) in self.0.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            f.write_fmt(fmt!("{}{}={:#04x}", comma, field.name, value))?;
        }
        Ok(())
    }
}

/// A number of bytes, shown in MiB with every decimal.
struct Mebibytes(u32);

impl fmt::Display for Mebibytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MIB: u32 = 1 << 20;
        f.write_fmt(fmt!("{}.", self.0 / MIB))?;
        let mut rest = self.0 % MIB;
        loop {
            f.write_fmt(fmt!("{}", rest * 10 / MIB))?;
            rest = rest * 10 % MIB;
            if rest == 0 {
                return Ok(());
            }
        }
    }
}

/// [`Files`] in the form that the driver core takes.
///
/// # Invariants
///
/// Each field points only into the heap buffers of the fields after it, which never change.
pub(crate) struct Groups {
    list: KVec<*const bindings::attribute_group>,
    _groups: KVec<bindings::attribute_group>,
    _members: KVec<KVec<*mut bindings::attribute>>,
    _attributes: KVec<bindings::dev_ext_attribute>,
    _files: Files,
}

impl Groups {
    pub(crate) fn new(files: Files) -> Result<Self> {
        let mut attributes = KVec::with_capacity(files.0.len(), GFP_KERNEL)?;
        for file in &files.0 {
            let mut attribute = bindings::dev_ext_attribute::default();
            attribute.attr.attr.name = file.name.as_char_ptr();
            attribute.attr.attr.mode = 0o444;
            attribute.attr.__bindgen_anon_1.show = Some(file.show);
            attribute.var = file.text.as_char_ptr().cast_mut().cast();
            // SAFETY: The attribute is valid, and this only stores a pointer to a static in it.
            unsafe { bindings::rust_perf_sysfs_attr_init(&mut attribute.attr.attr) };
            attributes.push(attribute, GFP_KERNEL)?;
        }

        let (mut members, mut groups) = (KVec::new(), KVec::new());
        for (folder, name) in FOLDERS {
            let inside = (attributes.iter().zip(&files.0))
                .filter(|(_, file)| file.folder == folder)
                .map(|(attribute, _)| ptr::from_ref(attribute).cast_mut().cast());
            let mut inside = terminated(inside, ptr::null_mut())?;
            if inside.len() > 1 {
                let mut group = bindings::attribute_group {
                    name: name.map_or(ptr::null(), CStr::as_char_ptr),
                    ..Default::default()
                };
                group.__bindgen_anon_2.attrs = inside.as_mut_ptr();
                groups.push(group, GFP_KERNEL)?;
                members.push(inside, GFP_KERNEL)?;
            }
        }

        // INVARIANT: Each vector was complete before anything pointed into it.
        Ok(Self {
            list: terminated(groups.iter().map(ptr::from_ref), ptr::null())?,
            _groups: groups,
            _members: members,
            _attributes: attributes,
            _files: files,
        })
    }

    /// The null-terminated list of groups. It is valid while `self` lives, and only for reading.
    pub(crate) fn as_raw(&self) -> *mut *const bindings::attribute_group {
        self.list.as_ptr().cast_mut()
    }
}

fn terminated<T>(items: impl Iterator<Item = T>, end: T) -> Result<KVec<T>> {
    let mut list = KVec::new();
    for item in items {
        list.push(item, GFP_KERNEL)?;
    }
    list.push(end, GFP_KERNEL)?;
    Ok(list)
}

#[kunit_tests(rust_perf_sysfs)]
mod tests {
    use super::*;
    use crate::format::Word;

    #[test]
    fn scales_are_exact() -> Result {
        let [a, b, c] = [1, 32, 3 << 20].map(Mebibytes);
        let text = CString::try_from_fmt(fmt!("{} {} {}", a, b, c))?;
        assert_eq!(
            text.to_bytes(),
            b"0.00000095367431640625 0.000030517578125 3.0"
        );
        Ok(())
    }

    #[test]
    fn terms_are_joined_by_commas() -> Result {
        let a = Field::new("a", Word::Config, 0..=7);
        let b = Field::new("b", Word::Config1, 0..=15);
        let text = CString::try_from_fmt(fmt!("{}", Terms(&[(a, 1), (b, 0xffff)])))?;
        assert_eq!(text.to_bytes(), b"a=0x01,b=0xffff");
        Ok(())
    }
}
