/* SPDX-License-Identifier: GPL-2.0 */
/* With libclang 22, bindgen before 0.72.1 makes a struct opaque if it was declared first. */
struct probe;
struct probe {
	int field;
};
