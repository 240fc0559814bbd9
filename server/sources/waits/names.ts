/** These go into the path and the selector of a request, so nothing else may pass for one. */
export const RESOURCE = /^[a-z\d][a-z\d.-]*$/i;
export const NAMESPACE = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;
export const OBJECT_NAME = /^[^/%\p{Cc}]{1,253}$/u;
