@param String name
<svg class="icon" aria-hidden="true"><use href="#i-${name}"/></svg>
