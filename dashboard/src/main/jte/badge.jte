@param Enum<?> of
<span class="badge ${Words.id(of)}">@template.icon(name = Words.id(of))${Words.label(of)}</span>
