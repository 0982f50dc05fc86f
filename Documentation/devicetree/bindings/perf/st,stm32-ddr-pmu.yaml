# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/perf/st,stm32-ddr-pmu.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: STM32MP DDR performance monitor (DDRPERFM)

maintainers:
  - rust-pmu maintainers <maintainers@rust-pmu.example.org>

description:
  Counters of the commands that the DDR controller sends to memory. The STM32MP1
  and STM32MP2 families have different registers.

properties:
  compatible:
    oneOf:
      - enum:
          - st,stm32mp131-ddr-pmu
          - st,stm32mp251-ddr-pmu
      - items:
          - const: st,stm32mp151-ddr-pmu
          - const: st,stm32mp131-ddr-pmu
      - description: The names of MP1 and MP2 in ST's older kernels
        deprecated: true
        enum:
          - st,stm32-ddr-pmu
          - st,stm32mp25-ddr-pmu

  reg:
    maxItems: 1

  clocks:
    description:
      The block's bus clock. On STM32MP25 that is the DDR controller's, which
      firmware manages, so it is left out.
    maxItems: 1

  resets:
    maxItems: 1

  access-controllers:
    maxItems: 1

  memory-channel:
    $ref: /schemas/types.yaml#/definitions/phandle
    description:
      The SDRAM channel behind the controller. Its type and io-width give the
      number of bytes that one command moves.

  st,dram-type:
    $ref: /schemas/types.yaml#/definitions/uint32
    deprecated: true
    description:
      The memory's type on MP2, if there is no memory-channel. 0 is LPDDR4,
      1 LPDDR3, 2 DDR4 and 3 DDR3.
    maximum: 3

required:
  - compatible
  - reg

allOf:
  - if:
      properties:
        compatible:
          contains:
            enum:
              - st,stm32-ddr-pmu
              - st,stm32mp131-ddr-pmu
    then:
      properties:
        st,dram-type: false
      required:
        - clocks

additionalProperties: false

examples:
  - |
    #include <dt-bindings/clock/stm32mp1-clks.h>
    #include <dt-bindings/reset/stm32mp1-resets.h>

    perf@5a007000 {
        compatible = "st,stm32mp151-ddr-pmu", "st,stm32mp131-ddr-pmu";
        reg = <0x5a007000 0x400>;
        clocks = <&rcc DDRPERFM>;
        resets = <&rcc DDRPERFM_R>;
        memory-channel = <&ddr_channel>;
    };
