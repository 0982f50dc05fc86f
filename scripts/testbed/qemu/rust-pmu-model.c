// SPDX-License-Identifier: GPL-2.0
/*
 * Links the Rust device models into QEMU: -device rust-pmu-model,library=PATH
 *
 * They are a shared library so that changing a model does not rebuild QEMU.
 * The other side of this interface is models/src/qemu.rs.
 */

#include "qemu/osdep.h"
#include "exec/icount.h"
#include "hw/core/irq.h"
#include "hw/core/qdev-properties.h"
#include "hw/core/qdev.h"
#include "hw/misc/rust-pmu-model.h"
#include "qapi/error.h"
#include "qemu/timer.h"
#include "system/address-spaces.h"
#include "system/memory.h"
#include "system/reset.h"
#include <dlfcn.h>

#define TYPE_MODEL "rust-pmu-model"
OBJECT_DECLARE_SIMPLE_TYPE(Model, MODEL)

#define MAX_WINDOWS 8

typedef struct {
    uint64_t base;
    uint64_t size;      /* 0 for no window */
    int32_t spi;        /* negative without an interrupt */
} Placement;

typedef struct {
    int64_t ns;
    int64_t instructions;   /* of all CPUs; 0 without -icount */
} Instant;

typedef struct {
    uint64_t value;
    int64_t wake_at;    /* negative if no call of wake() is wanted */
    uint32_t irq_levels;
} Reply;

typedef struct {
    Placement (*placement)(uint32_t window);
    Reply (*read)(Instant now, uint32_t window, uint64_t offset, uint32_t size);
    Reply (*write)(Instant now, uint32_t window, uint64_t offset, uint32_t size, uint64_t value);
    Reply (*wake)(Instant now);
    Reply (*reset)(Instant now);
    RustPmuMsr (*read_msr)(Instant now, uint32_t cpu, uint32_t number);
} Library;

typedef struct {
    Model *model;
    uint32_t index;
    MemoryRegion region;
    qemu_irq irq;
} Window;

struct Model {
    DeviceState parent;
    char *path;
    const Library *library;
    QEMUTimer *timer;
    int64_t wake_at;
    uint32_t irq_levels;
    Window windows[MAX_WINDOWS];
};

static Instant now(void)
{
    return (Instant) {
        qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL),
        icount_enabled() ? icount_get_raw() : 0,
    };
}

static uint64_t apply(Model *m, Reply reply)
{
    for (int i = 0; i < MAX_WINDOWS; i++) {
        if ((reply.irq_levels ^ m->irq_levels) & BIT(i)) {
            qemu_set_irq(m->windows[i].irq, !!(reply.irq_levels & BIT(i)));
        }
    }
    m->irq_levels = reply.irq_levels;

    if (reply.wake_at < 0) {
        timer_del(m->timer);
    } else if (reply.wake_at != m->wake_at) {
        timer_mod(m->timer, reply.wake_at);
    }
    m->wake_at = reply.wake_at;
    return reply.value;
}

static uint64_t window_read(void *opaque, hwaddr offset, unsigned size)
{
    Window *w = opaque;

    return apply(w->model, w->model->library->read(now(), w->index, offset, size));
}

static void window_write(void *opaque, hwaddr offset, uint64_t value, unsigned size)
{
    Window *w = opaque;

    apply(w->model, w->model->library->write(now(), w->index, offset, size, value));
}

static void wake(void *opaque)
{
    Model *m = opaque;

    m->wake_at = -1;
    apply(m, m->library->wake(now()));
}

static void reset(void *opaque)
{
    Model *m = opaque;

    apply(m, m->library->reset(now()));
}

static Model *the_model;

RustPmuMsr rust_pmu_read_msr(uint32_t cpu, uint32_t number)
{
    return the_model ? the_model->library->read_msr(now(), cpu, number) : (RustPmuMsr) { 0 };
}

static const MemoryRegionOps window_ops = {
    .read = window_read,
    .write = window_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.max_access_size = 8,
    .impl.max_access_size = 8,
};

static qemu_irq gic_input(int spi)
{
    Object *gic = object_resolve_path_type("", "arm-gicv3-common", NULL) ?:
                  object_resolve_path_type("", "arm_gic_common", NULL);

    return qdev_get_gpio_in(DEVICE(gic), spi);
}

static void model_realize(DeviceState *dev, Error **errp)
{
    Model *m = MODEL(dev);
    void *handle = dlopen(m->path, RTLD_NOW);

    m->library = handle ? dlsym(handle, "RUST_PMU_MODELS") : NULL;
    if (!m->library) {
        error_setg(errp, "%s", dlerror());
        return;
    }
    m->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, wake, m);
    m->wake_at = -1;
    the_model = m;
    qemu_register_reset(reset, m);

    for (int i = 0; i < MAX_WINDOWS; i++) {
        Placement place = m->library->placement(i);
        Window *w = &m->windows[i];

        if (!place.size) {
            continue;
        }
        w->model = m;
        w->index = i;
        w->irq = place.spi < 0 ? NULL : gic_input(place.spi);
        memory_region_init_io(&w->region, OBJECT(m), &window_ops, w, TYPE_MODEL, place.size);
        memory_region_add_subregion_overlap(get_system_memory(), place.base, &w->region, 1);
    }
}

static const Property model_properties[] = {
    DEFINE_PROP_STRING("library", Model, path),
};

static void model_class_init(ObjectClass *klass, const void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->realize = model_realize;
    device_class_set_props(dc, model_properties);
}

static const TypeInfo model_types[] = {
    {
        .name = TYPE_MODEL,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(Model),
        .class_init = model_class_init,
    },
};

DEFINE_TYPES(model_types)
